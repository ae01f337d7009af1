// Package cli is the liftoff command line: flags in, exit status out. Data goes
// to standard output and everything else to standard error.
//
// [Commands] lists the commands. Most start in the file of their name, such as build.go, and
// go on in the files whose names begin with that, such as build_template.go. Those that
// run only on an instance end in _linux.go. Several commands share these:
//
//   - input.go reads the files that are named. embedded.go and cdk.go find user data inside them.
//   - spec.go loads and builds a spec, with spec_flags.go and spec_folder.go.
//   - courier.go and signalflags.go send a signal, and upload.go stores an object in S3.
//   - findings.go, print.go and logging.go write the output, and exit.go chooses the exit status.
package cli
