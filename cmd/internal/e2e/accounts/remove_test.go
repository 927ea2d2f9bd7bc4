package accounts

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	"go.etcd.io/bbolt"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

// tablesNaming returns the tables of a stopped server that have a text in some row.
func tablesNaming(t *testing.T, s *rig.Server, text string) (tables []string) {
	db := check.Must(bbolt.Open(filepath.Join(s.Dir, "store.db"), 0, &bbolt.Options{ReadOnly: true}))(t)
	defer db.Close()
	check.OK(t, db.View(func(tx *bbolt.Tx) error {
		return tx.ForEach(func(table []byte, rows *bbolt.Bucket) error {
			return rows.ForEach(func(key, value []byte) error {
				if bytes.Contains(key, []byte(text)) || bytes.Contains(value, []byte(text)) {
					tables = append(tables, string(table))
				}
				return nil
			})
		})
	}))
	return tables
}

func TestRemovalSaysWhatItDestroysAndLeavesNoRow(t *testing.T) {
	w := newWorld(t)
	zed := w.A.AddUser("zebedee")
	zed.AddPhone()
	zed.Ums("device", "add")
	zed.Ums("new", "room", "ops", "--org")
	w.Alice.Ums("accept", "ops")
	zed.Send("ops", "-m", "hello", "--wait")
	zed.Ums("hook", "add", "ops", "--label", "ci")
	zed.Ums("alias", "set", "desk", "alice@a.example")
	zed.Ums("dir", "put", "printer", "ipp://printer.example", "--keep")
	zed.Ums("offer", "--about", `topic = "go"`)
	w.A.Umsd("address", "add", "sales", "--to", "zebedee")
	w.A.Umsd("address", "add", "support", "--to", "zebedee,alice")
	// A forum takes no copy of a large body, which stays with its poster's server.
	file := rig.RandomFile(t, "plan.bin", 300<<10)
	w.Bob.Ums("new", "forum", "town", "--public")
	zed.Ums("accept", "town@b.example")
	post := zed.Send("town", "-s", "plan", "-m", "See the file.", "-a", file, "--wait").ID
	mail := zed.Send(w.Alice.Address, "-s", "plan", "-m", "See the file.", "-a", file, "--wait").ID
	zed.Send(w.Bob.Address, "-s", "first", "-m", "hello", "--wait")
	w.Bob.Send(zed.Address, "-s", "hello", "-m", "hello", "--wait")
	w.B.Stop()
	zed.Send(w.Bob.Address, "-s", "last", "-m", "goodbye")

	asked := w.A.Start("user", "rm", "zebedee")
	for _, part := range []string{
		"add --yes", "1 target that others use", " ops: ", "1 other reader", "2 devices", "nobody else: sales", "addresses: support",
		"aliases: desk@a.example", "1 webhook", "1 offer", "1 record", "keeps 1 post",
	} {
		asked.Fails(2, part)
	}
	t.Log(asked.Stderr.String())
	zed.Ums("sync")

	w.A.Umsd("user", "rm", "zebedee", "--yes")
	zed.Start("sync").Fails(1, "has been removed")
	w.Alice.Start("send", zed.Address, "-m", "Are you there?", "--wait").Fails(1, zed.Address)
	w.A.Start("user", "add", "zebedee").Fails(1, "still being removed")
	check.Equal(t, "the shared addresses", strings.Join(strings.Fields(w.A.Umsd("address", "ls"))[2:], " "), "support alice")
	w.A.WantClean()

	// What was queued still goes, after a crash too, and the server then finishes by itself.
	w.A.Kill()
	w.B.Serve()
	w.serve()
	awaitSubjects(w.Bob, "inbox", "first", "last")
	rig.Await(t, "the account is gone", func() bool { return !strings.Contains(w.A.Umsd("user", "ls"), "zebedee") })
	w.Alice.WantAttachment(mail, file)
	w.Bob.Ums("sync")
	w.Bob.WantAttachment(post, file)
	w.A.WantClean()
	w.A.Stop()
	check.Equal(t, "the tables that name the account", strings.Join(tablesNaming(t, w.A, "zebedee"), " "), "")

	w.serve()
	successor := w.A.AddUser("zebedee")
	check.Equal(t, "the mail of the name's next user", len(successor.Ls("--all")), 0)
	zed.Start("sync").Fails(1, "does not know this device")
	zed.Another("found").Feed(strings.NewReader(zed.Phrase), "recover", w.A.Umsd("link"), "--user", zed.Address).Fails(1, "not the recovery phrase")
	for _, reason := range []string{"may have been removed", "ums contact trust"} {
		w.Bob.Start("send", zed.Address, "-m", "A secret.", "--wait").Fails(1, reason)
	}
	check.Equal(t, "what reaches the next user unasked", len(successor.Ls("--all")), 0)
	w.A.WantClean()
}

func TestQueuedMailIsGivenUpOnlyOnRequest(t *testing.T) {
	w := newWorld(t)
	w.Acquaint()
	w.B.Stop()
	id := w.Alice.Send(w.Bob.Address, "-m", "goodbye").ID
	removal := w.A.Start("user", "rm", "alice", "--yes", "--drop-queued")
	removal.Fails(0, "1 post of theirs in the queue")
	check.Equal(t, "the queue and the users", w.A.Umsd("queue")+w.A.Umsd("user", "ls"), "")
	rig.Await(t, "the log names the message", func() bool {
		return strings.Contains(w.A.Stderr.String(), `was not delivered" user=alice message=`+id)
	})
	w.A.WantClean()
}
