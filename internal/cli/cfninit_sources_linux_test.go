package cli

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"io/fs"
	"os"
	"testing"
	"time"
)

type tarMember struct {
	tar.Header

	body string
}

func regular(name, body string) tarMember {
	return tarMember{tar.Header{Name: name, Mode: 0o644, Size: int64(len(body))}, body}
}

func linked(kind byte, name, target string) tarMember {
	return tarMember{Header: tar.Header{Typeflag: kind, Name: name, Linkname: target, Mode: 0o755}}
}

func tarOf(t *initTrial, members ...tarMember) string {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for _, member := range members {
		t.must(archive.WriteHeader(&member.Header))
		_, _ = io.WriteString(archive, member.body)
	}
	t.must(archive.Close())
	return out.String()
}

func zipOf(t *initTrial, members ...tarMember) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, member := range members {
		header := &zip.FileHeader{Name: member.Name}
		if header.SetMode(fs.FileMode(member.Mode)); member.Linkname != "" {
			header.SetMode(fs.ModeSymlink | 0o777)
		}
		body, err := archive.CreateHeader(header)
		t.must(err)
		_, _ = io.WriteString(body, member.body+member.Linkname)
	}
	t.must(archive.Close())
	return out.String()
}

func TestCFNInitTellsArchivesByContent(test *testing.T) {
	t := newInitTrial(test)
	script := regular("top/run", "x")
	script.Mode = 0o750
	var gzipped bytes.Buffer
	packer := gzip.NewWriter(&gzipped)
	_, _ = io.WriteString(packer, tarOf(t, script))
	t.must(packer.Close())
	// Go has no writer for bzip2. This holds the same script.
	bzipped, err := base64.StdEncoding.DecodeString("QlpoOTFBWSZTWVQrF2oAAHFbgMmAYAD7gAAgYAHeQAgIIABURqJoxDA0TZTCRUxANAGhpXjAsQg+iCETdJXE8YSQIYMpnDZoixBtBNmZsN3IRWImnKmF/7ABFsXckU4UJBUKxdqA")
	t.must(err)
	t.put("local", tarOf(t, script), 0o644)
	t.put("tar/top/run", "old", 0o600)
	t.put("tar/other", "stays", 0o600)
	t.succeeds(t.config(`"sources": {"/tar": "/local", "/gzip": "%s", "/bzip2": "%s", "/zip": "%s"}`,
		serveText(t, gzipped.String()), serveText(t, string(bzipped)), serveText(t, zipOf(t, script))))
	for _, folder := range []string{"tar", "gzip", "bzip2", "zip"} {
		t.holds(folder+"/top/run", "x")
		t.hasMode(folder+"/top/run", 0o750)
	}
	t.holds("tar/other", "stays")
	t.ends(t.config(`"sources": {"/page": "%s"}`, serveText(t, "<html>")), 1, "Source /page: could not be unpacked: it is not a tar")

	t.put("inner", tarOf(t, regular("run", "inner")), 0o644)
	t.succeeds(t.config(`"sources": {"/order/top": "/inner", "/order": "/local"}`))
	t.holds("order/top/run", "inner")
}

func TestCFNInitKeepsWhatATarSays(test *testing.T) {
	t := newInitTrial(test)
	t.withAccounts()
	named, numbered := regular("named", "x"), regular("numbered", "x")
	named.Uname, named.Gname, named.Uid, named.Mode, named.ModTime = "app", "staff", 7, 0o4755, time.Unix(1e9, 0)
	numbered.Uname, numbered.Uid, numbered.Gid = "stranger", 7, 8
	t.put("app.tar", tarOf(t, named, numbered, linked(tar.TypeLink, "same", "named"), linked(tar.TypeSymlink, "python", "/usr/bin/python3")), 0o644)
	t.succeeds(t.config(`"sources": {"/app": "/app.tar"}`))
	t.hasOwner("app/named", 1234, 2345)
	t.hasMode("app/same", 0o4755)
	t.hasOwner("app/numbered", 7, 8)
	if target, _ := os.Readlink(t.path("app/python")); target != "/usr/bin/python3" || t.stat("app/named").Mtim.Sec != 1e9 {
		t.Errorf("the link leads to %q, and the time is %v", target, t.stat("app/named").Mtim)
	}
}

func TestCFNInitLetsNoArchiveLeaveItsFolder(test *testing.T) {
	t := newInitTrial(test)
	t.put("app-other/victim", "safe", 0o644)
	outside := t.path("app-other")
	for name, members := range map[string][]tarMember{
		"dots":            {regular("../app-other/victim", "x")},
		"dots later":      {regular("a/../../app-other/victim", "x")},
		"absolute":        {regular(outside+"/victim", "x")},
		"absolute link":   {linked(tar.TypeSymlink, "out", outside), regular("out/victim", "x")},
		"relative link":   {linked(tar.TypeSymlink, "out", "../app-other"), regular("out/victim", "x")},
		"chain of links":  {linked(tar.TypeSymlink, "here", "."), linked(tar.TypeSymlink, "up", "here/.."), regular("up/app-other/victim", "x")},
		"hard link":       {linked(tar.TypeLink, "same", "../app-other/victim")},
		"hard by a link":  {linked(tar.TypeSymlink, "out", outside), linked(tar.TypeLink, "same", "out/victim")},
		"folder's mode":   {linked(tar.TypeSymlink, "out", outside), linked(tar.TypeDir, "out/", "")},
		"an earlier link": {regular("earlier/victim", "x")},
	} {
		archives := []string{tarOf(t, members...)}
		if last := members[len(members)-1]; last.Typeflag == 0 {
			archives = append(archives, zipOf(t, members...))
		}
		for _, archive := range archives {
			t.must(os.RemoveAll(t.path("app")))
			t.must(os.Mkdir(t.path("app"), 0o755))
			t.must(os.Symlink(outside, t.path("app/earlier")))
			t.put("archive", archive, 0o644)
			t.Log(name)
			t.ends(t.config(`"sources": {"/app": "/archive"}`), 1, "leads out of the folder")
		}
	}
	t.put("archive", tarOf(t, linked(tar.TypeSymlink, "file", outside+"/victim"), regular("file", "inside")), 0o644)
	t.succeeds(t.config(`"sources": {"/app": "/archive"}`))
	t.holds("app/file", "inside")
	t.holds("app-other/victim", "safe")
	if entries, _ := os.ReadDir(outside); len(entries) != 1 || t.stat("app-other/victim").Nlink != 1 {
		t.Errorf("the folder beside it has %v", entries)
	}
}
