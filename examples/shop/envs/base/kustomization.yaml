resources: [database.yaml, migration.yaml, web.yaml]
