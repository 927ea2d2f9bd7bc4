package depot

import (
	"log/slog"
	"os"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/intake"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

func TestABodyWhoseLeaseHasJustEndedGetsNoFile(t *testing.T) {
	s := check.Sure(store.Open(store.Config{
		Dir: t.TempDir(), Domain: "a.example", Clock: time.Now, Notify: func(tables.Changes) {}, Log: slog.New(slog.DiscardHandler),
	}))
	defer s.Close()
	d, m := New(Config{Store: s}), sample.NewPerson("alice@a.example").Write(sample.Large, tism.At(time.Now()))
	check.Sure(store.Do(s, intake.Lease{TISM: m.TISM}))
	body := check.Sure(d.Transfer(m.ID()))
	check.Sure(store.Do(s, intake.Abandon{TISMs: []tism.ID{m.ID()}}))

	_, err := d.Expect(body)
	sample.Equal(t, "expecting it", sample.KindOf(err), wire.NeedBody)
	sample.Equal(t, "a chunk of it", sample.KindOf(d.put(body, 0, m.Sealed[0])), wire.NeedBody)
	sample.Equal(t, "files", len(check.Sure(os.ReadDir(string(s.Bodies)))), 0)
}
