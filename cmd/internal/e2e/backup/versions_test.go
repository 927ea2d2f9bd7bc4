package backup

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

var update = flag.Bool("update", false, "store a backup and a profile of this version in testdata")

// The files of a stored version.
const (
	backupFile  = "a.example.backup"
	profileFile = "alice.zip"
	secretsFile = "secrets.json"
)

// secrets open a stored version. They guard nothing else.
type secrets struct{ Organisation, Alice, Carol, Peer string }

// attachment makes a body just too large to travel with its entry.
var attachment = bytes.Repeat([]byte("0123456789"), 7000)

func TestStoredVersions(t *testing.T) {
	current := filepath.Join("testdata", fmt.Sprint("format-", store.Format))
	if *update {
		storeVersion(t, current)
	}
	if _, err := os.Stat(current); err != nil {
		t.Fatalf("%v; run this test with -update", err)
	}
	for _, dir := range check.Must(filepath.Glob(filepath.Join("testdata", "format-*")))(t) {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			readVersion(t, dir)
		})
	}
}

func storeVersion(t *testing.T, dir string) {
	w := rig.NewWorld(t)
	w.Acquaint()
	own := secrets{w.A.Phrase, w.Alice.Phrase, w.A.Umsd("user", "add", "carol", "--hosted"), w.B.Umsd("link")}
	w.Bob.Send("alice@a.example", "-s", "large", "-m", "see the file", "-a", rig.WriteFile(t, "digits.bin", string(attachment)), "--wait")
	w.Bob.Send("carol@a.example", "-s", "hosted", "-m", "for carol", "--wait")
	w.Alice.Ums("new", "room", "ops")
	w.Bob.Ums("accept", strings.TrimSpace(w.Alice.Ums("invite", "ops")))
	w.Alice.Send("ops", "-m", "first post", "--wait")
	w.Bob.Send("ops", "-m", "second post", "--wait")
	w.Alice.Ums("mv", w.Alice.Ls()[0].ID, "archive")
	w.B.Stop()
	w.Alice.Send("bob@b.example", "-s", "queued", "-m", "for later")
	w.Alice.Ums("sync", "--bodies")

	var profile bytes.Buffer
	archive := zip.NewWriter(&profile)
	check.OK(t, errors.Join(archive.AddFS(os.DirFS(w.Alice.Dir)), archive.Close(), os.MkdirAll(dir, 0o777)))
	for name, content := range map[string][]byte{
		backupFile: rig.ReadFile(t, backUp(w.A)), profileFile: profile.Bytes(), secretsFile: append(check.Sure(json.MarshalIndent(own, "", "\t")), '\n'),
	} {
		check.OK(t, os.WriteFile(filepath.Join(dir, name), content, 0o666))
	}
}

func readVersion(t *testing.T, dir string) {
	var own secrets
	check.OK(t, json.Unmarshal(rig.ReadFile(t, filepath.Join(dir, secretsFile)), &own))
	s := &rig.Server{T: t, Dir: t.TempDir(), Tmp: t.TempDir()}
	s.Feed(strings.NewReader(own.Organisation), "restore", filepath.Join(dir, backupFile)).Exits(0)
	s.WantClean()
	rig.WantContains(t, s.Umsd("queue"), "b.example")
	peer := check.Must(wire.ParsePeerLink(own.Peer))(t)
	peer.Endpoints = []string{rig.FreeAddress(t)} // Its old port may be anyone's by now.
	s.Umsd("peer", "add", peer.Link())

	imapAt := rig.FreeAddress(t)
	s.Serve("--listen", rig.FreeAddress(t), "--imap", imapAt)
	_, mail := awaitCarol(t, imapAt, own.Carol, 1)
	rig.WantContains(t, mail[0], "for carol")
	s.Stop()

	later := tatest.Start(t, "a.example")
	later.Stop()
	later.Config.Dir = s.Dir
	later.Advance(20 * 365 * 24 * time.Hour)
	later.Restart()
	check.Equal(t, "faults", tatest.Operate(later, wire.Check, wire.Nothing{}).Faults, 0)
	recovered := uatest.NewDevice(t, later)
	phrase := check.Must(keys.ParsePhrase(own.Alice))(t)
	recovered.Agent = check.Must(ua.Recover(recovered.Ctx, recovered.Dir, later.Agent().Link(), "alice", phrase, recovered.Options()))(t)
	recovered.MustSync()
	wantAlicesMail(t, recovered)

	// The stored profile has all of it, and so does not look for its server.
	stored := uatest.NewDevice(t, later)
	archive := check.Must(zip.OpenReader(filepath.Join(dir, profileFile)))(t)
	defer archive.Close()
	check.OK(t, os.CopyFS(stored.Dir, archive))
	stored.Agent = check.Must(ua.Open(stored.Dir, stored.Options()))(t)
	wantAlicesMail(t, stored)
	stored.OK(stored.Move(ua.Archive, stored.MustList(ua.Inbox)[0].ID))
	check.Equal(t, "conversations", len(check.Must(stored.Conversations())(t)), 2)
}

func wantAlicesMail(t *testing.T, d *uatest.Device) {
	t.Helper()
	for folder, texts := range map[ua.Folder][]string{
		ua.Archive: {"hello"}, ua.Inbox: {"see the file"}, ua.Sent: {"hello", "for later"}, "ops": {"first post", "second post"},
	} {
		// The post that was queued has failed since, and the inbox may have a report of that.
		all := d.MustList(folder)
		if len(all) < len(texts) || len(all) > len(texts) && folder != ua.Inbox {
			t.Fatalf("%s has %d messages, want %q", folder, len(all), texts)
		}
		for i, text := range texts {
			rig.WantContains(t, string(d.MustBody(all[i].ID)), text)
		}
	}
	check.Equal(t, "the attachment", bytes.Equal(d.Attachments(d.MustList(ua.Inbox)[0].ID)["digits.bin"], attachment), true)
}
