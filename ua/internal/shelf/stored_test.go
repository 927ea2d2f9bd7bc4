package shelf

import (
	"path/filepath"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/cachefile"
	"example.org/ums/ua/internal/keyring"
	"example.org/ums/ua/internal/replica"
)

func TestAnAuthorIsKeptOnceAndGoesWithTheirLastMessage(t *testing.T) {
	self := check.Must(replica.NewSelf(keyring.Ring{Device: keys.NewSecret()}, time.Now))(t)
	by := func(address keys.Address, id byte) Message {
		head := tism.Head{Summary: tism.Summary{Subject: string(address)}, BodyHash: keys.Hash{id}}
		head.Author.Address = address
		return Message{ID: tism.ID{id}, Head: head}
	}
	check.OK(t, cachefile.New(filepath.Join(t.TempDir(), "cache"), self.Device).Update(func(db *kv.Tx) error {
		tx, all := On(replica.Begin(db, self)), []Message{by("a@x", 1), by("a@x", 2), by("b@x", 3)}
		for _, m := range append(all, all...) {
			tx.save(&m)
		}
		for i, want := range []int{2, 2, 1} {
			check.Equal(t, "authors", authors.Count(db, kv.Range{}), want)
			m, _ := tx.get(all[i].ID[:])
			check.Equal(t, "the ID", m.ID, all[i].ID)
			check.Equal(t, "the head", m.Head, all[i].Head)
			tx.erase(m)
			tx.erase(m)
		}
		check.Equal(t, "authors at the end", authors.Count(db, kv.Range{}), 0)
		return nil
	}, func() {}))
}
