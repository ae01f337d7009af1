version: 1
parts: [a.sh]
env:
  GREETING: {ref: Greeting}
  PORT: {ref: Port}
