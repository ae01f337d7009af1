package scripts

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/shell"
)

// unwrapCDKInit leaves only the two calls of the subshell that the CDK writes for Init metadata:
//
//	( set +e; cfn-init …; cfn-signal -e $? …; cat /var/log/cfn-init.log >&2 )
func unwrapCDKInit(d *draft, r *Result) error {
	var edits []edit
	for _, statement := range d.file.Stmts {
		subshell, is := statement.Cmd.(*syntax.Subshell)
		if !is || statement.Background || statement.Negated || len(statement.Redirs) > 0 || len(subshell.Stmts) < 3 {
			continue
		}
		set, run, send, rest := subshell.Stmts[0], subshell.Stmts[1], subshell.Stmts[2], subshell.Stmts[3:]
		_, runs := initmeta.ReadCall(shell.Words(run.Cmd))
		words, args := command(send)
		if !runs || len(words) == 0 || d.source(set.Cmd) != "set +e" || slices.ContainsFunc(rest, doesMoreThanShowLog) {
			continue
		}
		if signal, sends := selfsignal.Read(words, false); !sends || signal.OutcomeAt == 0 || d.source(args[signal.OutcomeAt]) != "$?" {
			continue
		}
		edits = append(edits, edit{start(statement), start(run), ""}, edit{end(send), end(statement), ""})
		r.Removed = append(r.Removed, d.note(start(statement), "the CDK's subshell round cfn-init, which kept the script going to signal and show the log"))
	}
	return d.apply(edits)
}

func doesMoreThanShowLog(statement *syntax.Stmt) bool {
	return !slices.Equal(shell.Words(statement.Cmd), []string{"cat", "/var/log/cfn-init.log"})
}
