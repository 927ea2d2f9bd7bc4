package stored

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/directory"
	"example.org/ums/ta/directory/storagetest"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
)

func TestTheStoreKeepsTheContract(t *testing.T) {
	storagetest.Run(t, func(t *testing.T) directory.Storage {
		s := check.Must(store.Open(store.Config{
			Dir: t.TempDir(), Domain: "a.example", Directory: 64 << 20,
			Clock: time.Now, Notify: func(tables.Changes) {}, Log: slog.New(slog.DiscardHandler),
		}))(t)
		t.Cleanup(func() {
			if findings, err := s.Check(context.Background()); err != nil || findings.Faults > 0 {
				t.Errorf("checking: %v %q", err, findings.Damage)
			}
			check.OK(t, s.Close())
		})
		return Records{Store: s, Member: func(keys.Public) keys.Domain { return "" }}
	})
}
