// A service on one instance, set up with each of the usual elements of CloudFormationInit.
const { App, Duration, Stack, aws_ec2: ec2 } = require('aws-cdk-lib');

const stack = new Stack(new App(), 'Web');
const restart = new ec2.InitServiceRestartHandle();
const restarts = { serviceRestartHandles: [restart] };

new ec2.Instance(stack, 'Server', {
  vpc: new ec2.Vpc(stack, 'Vpc', { maxAzs: 1, natGateways: 0 }),
  instanceType: new ec2.InstanceType('t3.micro'),
  machineImage: ec2.MachineImage.latestAmazonLinux2023(),
  initOptions: { timeout: Duration.minutes(10) },
  init: ec2.CloudFormationInit.fromConfigSets({
    configSets: { default: ['install', 'serve'] },
    configs: {
      install: new ec2.InitConfig([
        ec2.InitPackage.yum('jq'),
        ec2.InitGroup.fromName('web'),
        ec2.InitUser.fromName('shop', { groups: ['web'], homeDir: '/srv/shop' }),
      ]),
      serve: new ec2.InitConfig([
        ec2.InitFile.fromString('/srv/shop/index.html', `hello from ${stack.region}\n`, { owner: 'shop', ...restarts }),
        ec2.InitFile.fromObject('/srv/shop/settings.json', { port: 8080, stack: stack.stackName }, restarts),
        ec2.InitFile.fromAsset('/srv/shop/app.js', __filename),
        ec2.InitFile.symlink('/srv/shop/welcome.html', '/srv/shop/index.html'),
        ec2.InitService.systemdConfigFile('shop', { command: '/usr/bin/python3 -m http.server 8080', cwd: '/srv/shop', user: 'shop' }),
        ec2.InitCommand.shellCommand(process.env.CHECK || 'test -s index.html', { cwd: '/srv/shop' }),
        ec2.InitCommand.argvCommand(['touch', '/srv/shop/two words']),
        ec2.InitService.enable('shop', { serviceManager: ec2.ServiceManager.SYSTEMD, serviceRestartHandle: restart }),
      ]),
    },
  }),
});
