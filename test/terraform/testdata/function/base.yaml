version: 1
parts: [shared.sh]
