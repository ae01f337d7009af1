version: 1
assets: s3://artifacts/web
parts: [install.sh]
files: [{source: site, path: /srv/site}]
