package ta_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// isOnDisk reports whether any file of a running server has any of some pieces.
func isOnDisk(t *testing.T, s *tatest.Server, pieces ...[]byte) (found bool) {
	sample.Equal(t, "walking", filepath.WalkDir(s.Config.Dir, func(path string, file os.DirEntry, err error) error {
		var data []byte
		if err == nil && file.Type().IsRegular() {
			data, err = os.ReadFile(path)
		}
		found = found || slices.ContainsFunc(pieces, func(piece []byte) bool { return bytes.Contains(data, piece) })
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	}), nil)
	return found
}

// traces returns pieces from all over the sealed parts of a post.
func traces(item target.Item, chunks ...[]byte) (pieces [][]byte) {
	const length = 24
	for _, part := range append([][]byte{item.Entry.Box, item.TISM.Head, item.TISM.Small}, chunks...) {
		for at := 0; at+2*length <= len(part); at += max(2048, len(part)/4) {
			pieces = append(pieces, part[at+length:at+2*length])
		}
	}
	return pieces
}

// content is a small post and two large ones, of which the reader's server has
// cached one whole and one in part.
type content struct {
	items  []target.Item
	traces [][]byte
}

func spreadContent(to *sample.Target, poster, reader *user) (c content) {
	small := poster.Post(to, poster.Write(30_000, poster.now()), poster.now())
	call(poster.client, wire.Submit, []wire.Post{to.Tracked(small)})
	read, whole := poster.sendLarge(to, sample.Large)
	begun, part := poster.sendLarge(to, 2*tism.ChunkSize)
	c.items = []target.Item{poster.delivered(small), poster.delivered(read), poster.delivered(begun)}
	c.traces = slices.Concat(traces(small), traces(read, whole.Sealed...), traces(begun, part.Sealed...))
	check.Eventually(reader.t, "the reader's server has a copy of each", func() bool {
		if reader.feed(true); slices.ContainsFunc(c.items, func(item target.Item) bool { return reader.stored(item) == nil }) {
			return false
		}
		reader.reads(read, whole)
		call(reader.client, wire.Get, wire.GetRequest{TISM: part.ID(), Target: to.ID, Home: poster.domain()})
		return hasBody(reader.server, whole) && isOnDisk(reader.t, reader.server, part.Sealed[0]) && isOnDisk(reader.t, reader.server, small.TISM.Small)
	})
	return c
}

func TestWhatEndsLeavesNoTraceOnAnyDisk(t *testing.T) {
	const retention = 20 * time.Minute
	for name, end := range map[string]func(m mesh, board *sample.Target, c content){
		"retracted": func(m mesh, board *sample.Target, c content) {
			for _, item := range c.items {
				call(m.users[1].client, wire.Submit, []wire.Post{board.Tracked(check.Sure(board.Retract(item.Entry.Header, m.users[1].Speaker)))})
			}
		},
		"removed": func(m mesh, board *sample.Target, c content) {
			call(m.users[0].client, wire.Submit, []wire.Post{board.Own(board.Removal(m.users[0].now(), c.items...))})
		},
		"destroyed": func(m mesh, board *sample.Target, _ content) { m.users[0].amend(board, sample.Destroy) },
		"expired": func(m mesh, _ *sample.Target, _ content) {
			for _, u := range m.users {
				u.server.Advance(retention + time.Minute)
			}
		},
	} {
		for _, routine := range []tism.Routine{tism.Pull, tism.Flood} {
			t.Run(name+" "+routine.String(), func(t *testing.T) {
				m := newMesh(t, 3, often)
				board := m.shared(routine, target.Lifetime{Retention: target.Seconds(retention / time.Second), Retractable: true})
				c := spreadContent(board, m.users[1], m.users[2])
				end(m, board, c)
				// No reader asks for anything from here on.
				for _, u := range m.users {
					check.Eventually(t, string(u.domain())+" has no trace", func() bool { return !isOnDisk(t, u.server, c.traces...) })
				}
			})
		}
	}
}
