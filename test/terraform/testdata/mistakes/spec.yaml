version: 1
parts: [base.yaml]
env: {ID: {ref: Id}}
