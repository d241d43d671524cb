apiVersion: scaffolder.backstage.io/v1beta3
kind: Template
metadata:
  name: retire-service
  title: Retire a service
  description: Stops a service that a template has made, keeps its code in an archive, and frees its name
spec:
  type: service
  owner: group:default/admins
  parameters:
    - title: Service
      required: [name, sure]
      properties:
        name:
          title: Name
          description: As it was given when the service was made
          type: string
          pattern: ^[a-z][a-z0-9]*(-[a-z0-9]+)*$
          maxLength: 40
        sure:
          title: Delete all that it runs, with its volumes and buckets
          type: boolean
          enum: [true]
  steps:
    - id: retire
      name: Retire it
      action: idpbuilder:retire-service
      input:
        name: ${{ parameters.name }}
  output:
    links:
      - title: Its code
        url: ${idp.url.gitea}/platform/${{ steps.retire.output.archive }}
