//go:build unix

package section

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"example.org/ums/internal/check"
)

const dovecotIMAP = "/usr/lib/dovecot/imap"

// dovecot runs Dovecot's IMAP process on a pipe, logged in to an empty mailbox.
func dovecot(t *testing.T) fetcher {
	if _, err := os.Stat(dovecotIMAP); err != nil && os.Getenv("CI") == "" {
		t.Skip("install dovecot-imapd to compare with it")
	}
	dir := t.TempDir()
	config := filepath.Join(dir, "dovecot.conf")
	check.OK(t, os.WriteFile(config, fmt.Appendf(nil, "base_dir = %s\nmail_location = sdbox:~/mail\nssl = no\nmail_fsync = never\n", dir), 0o644))
	process := exec.CommandContext(t.Context(), dovecotIMAP, "-c", config)
	process.Env, process.Dir = []string{"USER=test", "HOME=" + dir, "DOVECOT_HOSTDOMAIN=localhost"}, dir
	if os.Getuid() == 0 { // Dovecot reads no mail as root
		const nobody = 65534
		check.OK(t, os.Chmod(filepath.Dir(dir), 0o711))
		check.OK(t, os.Chown(dir, nobody, nobody))
		process.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	ours, theirs := net.Pipe()
	process.Stdin, process.Stdout, process.Stderr = theirs, theirs, t.Output()
	check.OK(t, process.Start())
	client := imapclient.New(ours, nil)
	t.Cleanup(func() { client.Close(); _ = process.Wait() })
	_, err := client.Select("INBOX", nil).Wait()
	check.OK(t, err)
	var appended uint32
	return func(t testing.TB, mail string, options imap.FetchOptions) *imapclient.FetchMessageBuffer {
		t.Helper()
		upload := client.Append("INBOX", int64(len(mail)), nil)
		_, err := io.WriteString(upload, mail)
		check.OK(t, err)
		check.OK(t, upload.Close())
		_, err = upload.Wait()
		check.OK(t, err)
		appended++
		return fetchNumber(t, client, appended, options)
	}
}

const mixed = "Content-Type: multipart/mixed; boundary=b\n\n"

// agreed is mail for which every answer must be Dovecot's. There is none with
// two delimiters in a row: Dovecot then leaves the line end between them in
// the inner part, against RFC 2046 section 5.1.1.
var agreed = map[string]string{
	"plain":        "Date: Mon, 11 Mar 2024 09:11:00 +0530\nFrom: Ann <a@x>\nSubject: one\n two\nto: b@x\nTo: c@x\n\ntext\n",
	"open line":    "Subject: s\n\none\ntwo",
	"no body":      "Subject: s\nFrom: a@x\n\n",
	"header alone": "Subject: s\nFrom: a@x\n",
	"no header":    "\ntext\n",
	"stray line":   "Subject: s\nstray\nTo: a@x\n\ntext\n",
	"spaced colon": "Subject : s\nTo: a@x\n\ntext\n",
	"addresses": "From: a@x (Ann)\nSender: \"b c\"@x\nReply-To:\nTo: One: c@x, \"D, d\" <d@x>;, e@[127.0.0.1], None: (so far);\n" +
		"Cc: <root>\nBcc: Open: f@x\nIn-Reply-To: <1@x> <2@x>\nMessage-ID: <3@x>\n\n",
	"described": "Content-Type: image/png; name=\"a b.png\"; x=y\nContent-ID: <1@x>\nContent-Description: a picture\n" +
		"Content-Disposition: inline; filename=a.png; size=3\nContent-Language: en, de\nContent-Location: a.png\n" +
		"Content-Transfer-Encoding: base64\n\nAAEC\n",
	"encodings":     mixed + "--b\nContent-Transfer-Encoding: quoted-printable\n\na=3D \nb=\nc\n--b\nContent-Transfer-Encoding: base64\n\n YWJj\nZA==\n\n--b--\n",
	"empty parts":   mixed + "--b\n--b\n\n--b\nContent-Type: text/html\n\n--b--\n",
	"cut header":    mixed + "--b\nContent-Type: text/html\n--b\n\n\n--b--\n",
	"unclosed":      mixed + "before\n--b \n\none\n--b\n\ntwo\n",
	"enclosed":      "Content-Type: message/rfc822\n\nSubject: in\nContent-Type: message/rfc822\n\nSubject: further in\n\ntext\n",
	"encloses none": "Content-Type: message/rfc822\n\n",
	"digest":        "Content-Type: multipart/digest; boundary=b\n\n--b\n\nSubject: 1\n\none\n--b\nX: y\n\nSubject: 2\n\ntwo\n\n--b--\nafter\n",
	"nested":        mixed + "--b\nContent-Type: multipart/related; boundary=c\n\n--c\n\none\n--c\n\ntwo\n--c--\n\n--b\n\nthree\n--b--\n",
	"nested open":   mixed + "--b\nContent-Type: multipart/related; boundary=c\n\n--c\n\none\n--b\n\ntwo\n--b--\n",
	"forwarded": mixed + "--b\n\none\n--b\nContent-Type: message/rfc822\n\nSubject: in\nContent-Type: multipart/mixed; boundary=c\n\n" +
		"--c\n\ntwo\n--c\nContent-Type: message/rfc822\n\nTo: a@x\n\nthree\n--c--\n\n--b--\n",
}

func described(m *imapclient.FetchMessageBuffer) string {
	text, _ := json.Marshal(map[string]any{"envelope": m.Envelope, "structure": m.BodyStructure})
	return string(text)
}

func compareSections(t *testing.T, items []*imap.FetchItemBodySection, got, want *imapclient.FetchMessageBuffer) {
	t.Helper()
	if len(got.BodySection) != len(items) || len(want.BodySection) != len(items) {
		t.Fatalf("%d sections, and Dovecot has %d, of %d", len(got.BodySection), len(want.BodySection), len(items))
	}
	for _, item := range items {
		if got, want := got.FindBodySection(item), want.FindBodySection(item); !bytes.Equal(got, want) {
			t.Errorf("%v is %.200q, and for Dovecot %.200q", *item, got, want)
		}
	}
}

func TestAnswersAreDovecots(t *testing.T) {
	ours, theirs := serve(t), dovecot(t)
	options := imap.FetchOptions{BodySection: everySection(someParts...)}
	for name, mail := range agreed {
		t.Run(name, func(t *testing.T) {
			got, want := ours(t, crlf(mail), options), theirs(t, crlf(mail), options)
			if described(got) != described(want) {
				t.Errorf("got\n%s\nand from Dovecot\n%s", described(got), described(want))
			}
			compareSections(t, options.BodySection, got, want)
		})
	}
	// Of the samples we make better sense, but must cut the same sections.
	for name, sample := range samples(t) {
		t.Run(strings.TrimSuffix(name, ".eml"), func(t *testing.T) {
			compareSections(t, options.BodySection, ours(t, crlf(sample.mail), options), theirs(t, crlf(sample.mail), options))
		})
	}
}

func TestDecodedSectionsAreDovecots(t *testing.T) {
	ours, theirs := serve(t), dovecot(t)
	for _, part := range [][]int{{1}, {2}, {3}} {
		options := imap.FetchOptions{BinarySection: []*imap.FetchItemBinarySection{{Part: part, Peek: true}}}
		for _, name := range []string{"plain", "described", "encodings", "unclosed", "enclosed"} {
			got, want := ours(t, crlf(agreed[name]), options).BinarySection, theirs(t, crlf(agreed[name]), options).BinarySection
			if !bytes.Equal(got[0].Bytes, want[0].Bytes) {
				t.Errorf("%s %v is %q, and for Dovecot %q", name, part, got[0].Bytes, want[0].Bytes)
			}
		}
	}
}
