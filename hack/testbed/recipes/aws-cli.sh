# shellcheck shell=bash
requires debian
version=2.34.24
ref=public.ecr.aws/aws-cli/aws-cli:$version
stands_in image "$ref" "$version"

build() {
  CONDA_AT=/usr/local/aws-cli conda root/usr/local/aws-cli "awscli=$version"
  mkdir -p root/aws root/usr/local/bin
  ln -s ../aws-cli/bin/aws root/usr/local/bin/aws
  image "$ref" "$DEBIAN" root --entrypoint /usr/local/bin/aws --workdir /aws
}
