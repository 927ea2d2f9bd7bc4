package hosted

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
	"example.org/ums/ua/internal/device"
)

func TestTheCacheHasNoSecondCopyOfAnAccountsOwnMail(t *testing.T) {
	const messages, size = 30, 60_000
	r := newRig(t)
	mail := func(i int) string { return fmt.Sprintf("Subject: %d\r\n\r\n%s\r\n", i, strings.Repeat("a", size)) }
	bob, login := join(t, r.server, "bob"), r.login(r.password)
	inbox := check.Sure(login.Folder(ua.Inbox)).ID
	for i := range messages / 2 {
		check.Sure(login.Append(t.Context(), inbox, ua.Filing{Mail: strings.NewReader(mail(i))}))
	}
	for i := messages / 2; i < messages; i++ {
		check.Sure(bob.Submit(t.Context(), ua.Submission{From: "bob@a.example", To: []string{"alice@a.example"}, Mail: strings.NewReader("From: bob@a.example\r\n" + mail(i))}))
	}
	check.Eventually(t, "all has come", func() bool { return count(login.Agent, ua.Inbox) == messages })
	login.Close()
	r.awaitClosed()

	cache := check.Sure(os.ReadFile(filepath.Join(cacheDir(r.server.Config.Dir, "alice"), device.CacheFile)))
	if written := len(cache) - strings.Count(string(cache), "\x00"); written > messages*size/4 {
		t.Errorf("the cache has %d bytes, for %d of mail", written, messages*size)
	}

	login = r.login(r.password)
	defer login.Close()
	copies := check.Sure(login.Look(inbox, ua.Revision{})).Copies
	for i, c := range copies {
		if got := string(check.Sure(io.ReadAll(check.Sure(login.MailOf(t.Context(), c))))); !strings.HasSuffix(got, mail(i)[len("Subject: 00"):]) {
			t.Errorf("message %d reads %.200q", i, got)
		}
	}
	check.OK(t, login.Remove(copies[0].Message))
	if _, err := login.MailOf(t.Context(), copies[0]); err == nil {
		t.Error("a deleted message can be read")
	}
	check.Equal(t, "messages", count(login.Agent, ua.Inbox), messages-1)
}

func TestLentMailThatTheStoreHasLostIsNamed(t *testing.T) {
	r := newRig(t)
	path := filepath.Join(r.server.Config.Dir, "store.db")
	reopen := func(meanwhile func()) {
		check.OK(t, r.Close())
		r.server.Stop()
		meanwhile()
		r.server.Restart()
		r.newHost()
	}
	var older []byte
	reopen(func() { older = check.Sure(os.ReadFile(path)) })
	login := r.login(r.password)
	inbox := check.Sure(login.Folder(ua.Inbox)).ID
	check.Sure(login.Append(t.Context(), inbox, ua.Filing{Mail: strings.NewReader("Subject: lost\r\n\r\n")}))
	login.Close()
	reopen(func() { check.OK(t, os.WriteFile(path, older, 0o600)) })

	log := check.Sure(os.Create(filepath.Join(t.TempDir(), "log")))
	t.Cleanup(func() { log.Close() })
	r.config.Log = slog.New(slog.NewTextHandler(log, nil))
	login = r.login(r.password)
	defer login.Close()
	lost := check.Sure(login.Look(inbox, ua.Revision{})).Copies[0]
	check.Eventually(t, "the log names the message", func() bool {
		return strings.Contains(string(check.Sure(os.ReadFile(log.Name()))), fmt.Sprintf("only copy (1), such as %.10s", lost.Message))
	})
	if _, err := login.MailOf(t.Context(), lost); !errors.Is(err, wire.NotFound) {
		t.Errorf("reading it gives %v", err)
	}
}
