package mime_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"mime/quotedprintable"
	"strings"

	"github.com/liftoff/liftoff/mime"
)

// generator writes archives as people and tools do, mistakes included.
type generator struct {
	*rand.Rand
	serial int
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// rarely is "" but for one time in n.
func (g *generator) rarely(n int, choices ...string) string {
	if g.IntN(n) != 0 {
		return ""
	}
	return g.pick(choices...)
}

func (g *generator) userData() []byte {
	text := g.archive(0)
	switch g.rarely(6, "crlf", "indent", "above", "bare", "no version") {
	case "crlf":
		text = strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n").Replace(text)
	case "indent":
		text = "  " + strings.ReplaceAll(text, "\n", "\n  ")
	case "above":
		text = g.pick("\n", "# note\n", "\ufeff") + text
	case "bare":
		_, text = g.content()
	case "no version":
		text = strings.ReplaceAll(text, "MIME-Version: 1.0\n", "")
	}
	if g.IntN(5) == 0 {
		return mime.Gzip([]byte(text))
	}
	return []byte(text)
}

func (g *generator) archive(depth int) string {
	boundary := fmt.Sprint(g.pick("B", "==x==", "//"), depth)
	headers := []string{"MIME-Version: 1.0\n", g.pick("Content-Type: multipart/mixed; ", "content-type: Multipart/Mixed;\n ") + `boundary="` + boundary + g.rarely(40, "typo") + "\"\n"}
	g.Shuffle(len(headers), func(i, j int) { headers[i], headers[j] = headers[j], headers[i] })
	text := strings.Join(headers, "") + "\n"
	for range 1 + g.IntN(4) {
		if text += "--" + boundary + "\n"; depth < 2 && g.IntN(8) == 0 {
			text += g.archive(depth+1) + "\n"
		} else {
			text += g.part() + "\n"
		}
	}
	if depth == 0 && g.IntN(20) == 0 {
		return text
	}
	return text + "--" + boundary + "--\n"
}

func (g *generator) part() string {
	mediaType, body := g.content()
	switch g.rarely(4, "plain", "none", "upper", "script", "misspelt") {
	case "plain":
		mediaType = "text/plain"
	case "none":
		mediaType = ""
	case "upper":
		mediaType = strings.ToUpper(mediaType)
	case "script":
		mediaType = mime.TypeScript
	case "misspelt":
		mediaType += "s"
	}
	var headers string
	switch g.rarely(2, "base64", "base64", "quoted-printable", "8bit", "gzip") {
	case "gzip":
		mediaType, body = g.pick("application/x-gzip", "application/gzip"), string(mime.Gzip([]byte(body)))
		fallthrough
	case "base64":
		headers, body = "Content-Transfer-Encoding: "+g.pick("base64", "BASE64")+"\n", base64.StdEncoding.EncodeToString([]byte(body))+"\n"
	case "quoted-printable":
		var encoded bytes.Buffer
		w := quotedprintable.NewWriter(&encoded)
		w.Binary = true
		_, _ = w.Write([]byte(body))
		w.Close()
		headers, body = "Content-Transfer-Encoding: quoted-printable\n", strings.ReplaceAll(encoded.String(), "\r\n", "\n")
	case "8bit":
		headers = "Content-Transfer-Encoding: 8bit\n"
	}
	if mediaType != "" {
		headers += "Content-Type: " + mediaType + g.rarely(2, `; charset="utf-8"`, "; charset=us-ascii") + "\n"
	}
	if name := g.rarely(2, "setup.sh", "10-a.sh", "9-b.sh", "Z", "a b/c+d(1).sh", "part-002", "../up"); name != "" {
		headers += `Content-Disposition: attachment; filename="` + name + "\"\n"
	}
	if rule := g.rarely(4, "list(append)+dict(recurse_list)+str()", "dict(replace)+list()+str()", "list(prepend)+dict(recurse_list,recurse_str)+str(append)", "list(append)"); rule != "" {
		headers += g.pick("Merge-Type", "X-Merge-Type", "merge-type") + ": " + rule + "\n"
	}
	return headers + "\n" + body
}

func (g *generator) content() (mediaType, body string) {
	g.serial++
	word := fmt.Sprint("w", g.serial, g.rarely(8, "한글", "é", "🚀"))
	script := g.rarely(25, "\n", " ") + "#!/bin/sh\necho " + word + g.pick("\n", "\n", "", "\n\n")
	if g.IntN(12) == 0 {
		script = strings.ReplaceAll(script, "\n", "\r\n")
	}
	config := g.pick("runcmd: [%s]\n", "runcmd: [%s]\nhostname: h%[1]s\n", "ntp: {servers: [%s]}\n", "ntp: {pools: [%s], enabled: yes}\n", "# %s\n")
	config = fmt.Sprintf(config, word) + g.rarely(10, "merge_how: list(append)+dict(recurse_list)\n", "a: [\n", "b:\tc\n")
	switch g.pick("script", "script", "script", "config", "config", "config", "boothook", "per-boot", "list", "foreign", "junk") {
	case "script":
		return mime.TypeScript, script
	case "config":
		return mime.TypeCloudConfig, g.pick("#cloud-config\n", "#cloud-config\n", "#CLOUD-CONFIG\n", "\n#cloud-config\n", "") + config
	case "boothook":
		return mime.TypeBoothook, g.pick("#cloud-boothook\n", "") + script
	case "per-boot":
		return mime.TypeScriptPerBoot, script
	case "list":
		return "text/cloud-config-archive", fmt.Sprintf("#cloud-config-archive\n- %q\n- {type: text/cloud-config, content: \"bootcmd: [b%d]\"}\n", fmt.Sprintf("#!/bin/sh\necho l%d\n", g.serial), g.serial)
	case "foreign":
		return mime.TypeNodeConfig, "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\n"
	}
	return "text/plain", "echo " + word + "\n"
}
