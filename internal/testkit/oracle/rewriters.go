package oracle

import (
	"bytes"
	"errors"
	"io"
	stdmime "mime"
	"mime/multipart"
	"net/mail"
	"net/textproto"
	"slices"
	"testing"
)

// This file rewrites user data as Karpenter and EKS do.
// It is a model of their behaviour, and none of their code.

// NodeConfig is the part that each consumer adds.
const NodeConfig = `apiVersion: node.eks.aws/v1alpha1
kind: NodeConfig
spec:
  cluster:
    name: added
    apiServerEndpoint: https://cluster.invalid
    certificateAuthority: Y2VydGlmaWNhdGU=
    cidr: 10.100.0.0/16
`

type part struct {
	contentType string
	body        []byte
}

func added() part { return part{"application/node.eks.aws", []byte(NodeConfig)} }

// Karpenter keeps only each part's Content-Type, decodes quoted-printable, deletes
// every CR, and puts its NodeConfig last. The user data must be an archive.
func Karpenter(tb testing.TB, userData []byte) []byte {
	tb.Helper()
	return join(tb, append(split(tb, userData), added()))
}

// EKS puts its NodeConfig first, as a managed node group is reported to. Which
// headers it keeps is not known, so this keeps as few as Karpenter.
func EKS(tb testing.TB, userData []byte) []byte {
	tb.Helper()
	return join(tb, slices.Insert(split(tb, userData), 0, added()))
}

func split(tb testing.TB, userData []byte) (parts []part) {
	tb.Helper()
	if !bytes.HasPrefix(userData, []byte("MIME-Version:")) && !bytes.HasPrefix(userData, []byte("Content-Type:")) {
		tb.Fatalf("the consumer does not take %.40q for an archive", userData)
	}
	message, err := mail.ReadMessage(bytes.NewReader(userData))
	must(tb, err)
	_, parameters, err := stdmime.ParseMediaType(message.Header.Get("Content-Type"))
	must(tb, err)
	archive := multipart.NewReader(message.Body, parameters["boundary"])
	for {
		next, err := archive.NextPart()
		if errors.Is(err, io.EOF) {
			return parts
		}
		must(tb, err)
		body, err := io.ReadAll(next)
		must(tb, err)
		parts = append(parts, part{next.Header.Get("Content-Type"), body})
	}
}

func join(tb testing.TB, parts []part) []byte {
	tb.Helper()
	text := bytes.NewBufferString("MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"//\"\n\n")
	archive := multipart.NewWriter(text)
	must(tb, archive.SetBoundary("//"))
	for _, p := range parts {
		body, err := archive.CreatePart(textproto.MIMEHeader{"Content-Type": {p.contentType}})
		must(tb, err)
		_, err = body.Write(p.body)
		must(tb, err)
	}
	must(tb, archive.Close())
	return bytes.ReplaceAll(text.Bytes(), []byte("\r"), nil)
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatalf("the consumer cannot rewrite the user data: %v", err)
	}
}
