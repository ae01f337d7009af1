# A real package, a page, and SUCCESS only once that page is served.
version: 1
parts:
  - content: |
      #cloud-config
      packages: [nginx]
files:
  - {source: index.html, path: /var/www/html/index.html}
checks:
  - unit: nginx.service
  - http: http://127.0.0.1/index.html
signal:
  stack: {ref: "AWS::StackId"}
  resource: WebGroup
  timeout: 10m
