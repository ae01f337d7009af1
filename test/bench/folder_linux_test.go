package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// project is a folder in which every file holds user data, of the kinds in turn, with a .gitignore for each ten.
func project(b *testing.B, files int) string {
	b.Helper()
	const script = "#!/bin/bash\nset -euo pipefail\ndnf install -y nginx\nfor unit in nginx chronyd; do\n  systemctl enable --now \"$unit\"\ndone\n"
	indented := strings.ReplaceAll("\n"+script, "\n", "\n          ")
	kinds := []struct{ name, text string }{
		{"user-data.sh", script + strings.Repeat("echo \"$(date) ready\" >>/var/log/boot-steps\n", 40)},
		{"user-data.sh.tftpl", script + "%{ for name in names ~}\ntouch /run/${name}\n%{ endfor ~}\n"},
		{"base.yaml", "#cloud-config\npackages: [jq]\nruncmd:\n" + strings.Repeat("  - touch /run/ready\n", 20)},
		{"web.yaml", "version: 1\nparts: [user-data.sh, base.yaml]\n"},
		{"stack.yaml", "Resources:\n  Web:\n    Type: AWS::EC2::Instance\n    Properties:\n      UserData:\n        Fn::Base64: |" + indented},
		{"class.yaml", "apiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nmetadata: {name: web}\nspec:\n  amiFamily: AL2023\n  userData: |" + indented},
		{"cluster.yaml", "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmanagedNodeGroups:\n  - name: web\n    preBootstrapCommands: [touch /run/ready]\n"},
		{"plan.json", fmt.Sprintf(`{"format_version": "1.2", "resource_changes": [{"address": "aws_instance.web", "mode": "managed", "type": "aws_instance",
			"change": {"actions": ["create"], "after": {"user_data": %q}}}]}`, script)},
		{"windows.ps1", "<powershell>\nNew-Item C:\\web -ItemType Directory\n</powershell>\n"},
		{"node.toml", "[settings.kubernetes]\nmax-pods = 20\n"},
	}
	root := b.TempDir()
	for i := range files / len(kinds) {
		dir := filepath.Join(root, fmt.Sprint("service", i))
		must(b, os.Mkdir(dir, 0o755))
		must(b, os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*.log\n/build/\n"), 0o644))
		for _, kind := range kinds {
			must(b, os.WriteFile(filepath.Join(dir, kind.name), []byte(kind.text), 0o644))
		}
	}
	return root
}

func childrensCPU(b *testing.B) time.Duration {
	b.Helper()
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkLintFolder times the whole command.
func BenchmarkLintFolder(b *testing.B) {
	for _, files := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(files, "-files"), func(b *testing.B) {
			liftoff, root := guesttest.Binary(b), project(b, files)
			var times []time.Duration
			before := childrensCPU(b)
			for b.Loop() {
				times = append(times, timed(b, nil, liftoff, "lint", root))
			}
			b.ReportMetric(medianMilliseconds(times), "median-ms")
			b.ReportMetric((childrensCPU(b)-before).Seconds()*1000/float64(len(times)), "cpu-ms")
		})
	}
}
