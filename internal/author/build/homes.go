package build

import (
	"path"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/shell"
	"github.com/liftoff/liftoff/mime"
)

// homeScript walks down from the user's real home, and stops at a link.
const homeScript = `#!/bin/sh
# Gives users the folders that write_files has made in their homes.
own() {
  at=$(getent passwd "$1" | cut -d: -f6)
  at=${at%/}
  case $2 in "${at:-none}"/*) rest=${2#"$at"/}/ ;; *) return 0 ;; esac
  while [ -n "$rest" ]; do
    at=$at/${rest%%/*} rest=${rest#*/}
    if [ -L "$at" ] || [ ! -d "$at" ]; then return 0; fi
    chown -h --from=0 "$(id -u "$1"):$(id -g "$1")" "$at" || exit
  done
}
`

// giveHomeFolders puts a script ahead of the others, if a file with an owner lies in a
// folder inside that user's home. An older cloud-init, such as Amazon Linux's, makes those for root.
func (b *builder) giveHomeFolders(files []ccdoc.File) {
	var calls []string
	for _, file := range files {
		user, _, _ := strings.Cut(file.Owner, ":")
		if folder := path.Dir(file.Path); user != "" && user != "root" && plan.IsBelow(folder, b.homeOf(user)) {
			calls = append(calls, "own "+shell.Quote(user)+" "+shell.Quote(folder)+"\n")
		}
	}
	if len(calls) == 0 {
		return
	}
	slices.Sort(calls)
	at, others := b.spec.Positions.At("files"), len(b.pieces)
	b.addInput(input{
		name: "home-folders", mediaType: mime.TypeScript, data: []byte(homeScript + strings.Join(slices.Compact(calls), "")),
		locate: func(int, int) diag.Position { return at },
	})
	b.pieces = slices.Concat(b.pieces[others:], b.pieces[:others])
}

// homeOf is the home that a cloud-config gives the user, or else the usual one.
func (b *builder) homeOf(user string) string {
	home := "/home/" + user
	for _, origin := range b.configs {
		users := origin.Config.Tree().Get("users")
		if users == nil {
			continue
		}
		for _, entry := range users.Items {
			if name, folder := entry.Get("name"), entry.Get("homedir"); name != nil && folder != nil && name.Text == user {
				home = path.Clean(folder.Text)
			}
		}
	}
	return home
}
