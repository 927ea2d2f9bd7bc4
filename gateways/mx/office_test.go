package mx_test

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.org/ums/gateways/mx"
	"example.org/ums/ta"
	"example.org/ums/ta/tatest"
	"example.org/ums/ua"
	"example.org/ums/ua/office"
	"example.org/ums/ua/uatest"
)

func TestMailReachesItsReaderSealed(t *testing.T) {
	var dir string
	server := tatest.Start(t, "here.example", func(c *ta.Config) { dir, c.Quota = c.Dir, 16<<20 })
	reader := uatest.Join(t, server, server.AddUser("alice"))
	post, err := office.Open(t.Context(), server, filepath.Join(dir, "scratch"))
	if err != nil {
		t.Fatal(err)
	}
	g := start(t, mx.Config{Office: post})
	text := func(size int) string { return note + strings.Repeat("Top secret, all.\r\n", size/18) }
	want := map[ua.Folder]string{ua.Inbox: text(3 << 20), ua.Junk: "X-Spam: Yes\r\n" + text(100)}

	c := g.hello(g.inner)
	c.Begin("bob@there.example", "Alice+lunch@HERE.example", "postmaster")
	c.Do("RCPT TO:<nobody@here.example>", "550 5.1.1")
	for _, to := range []string{"alice@there.example", "alice%there.example@here.example", `"alice@here.example"@there.example`} {
		c.Do("RCPT TO:<"+to+">", "550 5.7.1")
	}
	c.Data(want[ua.Inbox], "250")
	c.Begin("", alice)
	c.Data(want[ua.Junk], "250")
	c.Begin("", alice)
	c.Data(text(17<<20), "452 4.2.2")
	c.Do("MAIL FROM:<> SIZE=17000000", "250")
	c.Do("RCPT TO:<"+alice+">", "452 4.2.2")

	if err := reader.Sync(t.Context()); err != nil {
		t.Fatal(err)
	}
	for folder, message := range want {
		var got []string
		for m, err := range reader.List(folder, 0) {
			if err != nil {
				t.Fatal(err)
			}
			body, err := reader.Body(t.Context(), m.ID)
			if err != nil {
				t.Fatal(err)
			}
			mail, _ := io.ReadAll(body)
			_, rest := stored{mail: string(mail)}.split()
			got = append(got, rest)
		}
		if len(got) != 1 || got[0] != message {
			t.Errorf("%s has %.100q", folder, got)
		}
	}
	err = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte("Top secret")) || bytes.Contains(content, []byte("Lunch")) {
			t.Errorf("%s has plaintext", path)
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}
