package index

import (
	"context"
	"io"
	"runtime"
	"sync"
	"sync/atomic"

	"example.org/ums/tism"
)

const (
	// maxReaders bounds the messages that one operation reads at once.
	maxReaders = 4
	// handful is how many messages a reader asks for at a time.
	handful = 16
)

// eachMail opens ids[i] and visits it, roughly in order and for at most so many i at
// once, until ctx ends or a visit says that there have been enough.
func (x Index) eachMail(ctx context.Context, ids []tism.ID, atOnce int, visit func(i int, mail *io.SectionReader, err error) (enough bool)) {
	var (
		readers sync.WaitGroup
		taken   atomic.Int64
		enough  atomic.Bool
	)
	goOn := func() bool { return !enough.Load() && ctx.Err() == nil }
	for range min(runtime.GOMAXPROCS(0), atOnce) {
		readers.Go(func() {
			for goOn() {
				i := int(taken.Add(handful)) - handful
				if i >= len(ids) {
					return
				}
				for mail, err := range x.Mail(ctx, ids[i:min(i+handful, len(ids))]) {
					if visit(i, mail, err) {
						enough.Store(true)
					}
					if i++; !goOn() {
						return
					}
				}
			}
		})
	}
	readers.Wait()
}
