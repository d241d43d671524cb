apiVersion: v2
name: aws-shared-vpc
description: A network and a private hosted zone in one AWS account, used from another
version: 0.1.0
