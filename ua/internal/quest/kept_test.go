package quest

import (
	"path/filepath"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/cachefile"
)

func inCache(t *testing.T, use func(tx *kv.Tx)) {
	cache := cachefile.New(filepath.Join(t.TempDir(), "cache.db"), keys.NewSecret())
	check.OK(t, cache.Update(func(tx *kv.Tx) error { use(tx); return nil }, func() {}))
}

// keepFile keeps one source's answer number n, whose content has a one-byte name.
// Sources from 10 up answer another query.
func keepFile(tx *kv.Tx, source byte, n int, content byte) ID {
	record, channel := numbered(n), Channel{Handle: Handle{source}}
	record.File = &File{SHA256: [32]byte{content}}
	id := idOf(channel.Handle, record)
	keep(tx, wire.FlightID{source / 10}, channel, wire.Trail{source}, []Answer{{ID: id, Record: record}})
	return id
}

func TestReplicasAreTheOtherSourcesOfTheSameContentAndQuery(t *testing.T) {
	inCache(t, func(tx *kv.Tx) {
		keepFile(tx, 1, 0, 'a')
		named := keepFile(tx, 2, 0, 'a')
		keepFile(tx, 2, 1, 'a')
		keepFile(tx, 3, 0, 'b')
		keepFile(tx, 4, 0, 'a')
		keepFile(tx, 14, 0, 'a')
		var sources []byte
		for _, kept := range check.Must(replicas(tx, strings.ToUpper(named.String()[:10]), 8))(t) {
			sources = append(sources, kept.Trail[0])
		}
		check.Same(t, "sources", sources, []byte{2, 4, 1})
		check.Equal(t, "sources within a bound", len(check.Must(replicas(tx, named.String(), 2))(t)), 2)
		check.Is(t, "an unknown id", check.Err(replicas(tx, "1", 8)), wire.NotFound)
		check.Is(t, "no id", check.Err(replicas(tx, "", 8)), wire.NotFound)
	})
}

func TestTheOldestAnswersAreForgotten(t *testing.T) {
	inCache(t, func(tx *kv.Tx) {
		oldest, second := keepFile(tx, 1, 0, 'a'), keepFile(tx, 2, 0, 'b')
		var many []Answer
		for n := range MaxKept - 1 {
			many = append(many, Answer{ID: ID{byte(n >> 8), byte(n)}, Record: Record{File: &File{}}})
		}
		keep(tx, wire.FlightID{}, Channel{Handle: Handle{3}}, wire.Trail{}, many)
		check.Is(t, "the oldest", check.Err(replicas(tx, oldest.String(), 1)), wire.NotFound)
		check.Is(t, "the next", check.Err(replicas(tx, second.String(), 1)), nil)
		check.Is(t, "a shared start", check.Err(replicas(tx, "aa", 1)), wire.Invalid)
		check.Equal(t, "answers", keptFiles.Count(tx, kv.Range{}), MaxKept)
		check.Equal(t, "sources", keptWays.Count(tx, kv.Range{}), 2)
	})
}
