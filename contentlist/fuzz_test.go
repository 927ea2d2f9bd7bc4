package contentlist

import (
	"bytes"
	"errors"
	"testing"

	"example.org/ums/internal/check"
)

// seedFromVectors starts a fuzzer from the records and messages in testdata.
func seedFromVectors(f *testing.F) {
	for _, path := range vectorFiles(f, "*.txt") {
		for _, v := range readVectors(f, path) {
			if v.word != "id" {
				for _, field := range v.fields {
					f.Add(field)
				}
			}
		}
	}
}

func FuzzNode(f *testing.F) {
	seedFromVectors(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		if n, err := decodeNode(data); err == nil && !bytes.Equal(n.encode(), data) {
			t.Errorf("encodes back to %x", n.encode())
		}
		if n, err := decodeRoot(data); err == nil && !bytes.Equal(n.encodeRoot(), data) {
			t.Errorf("as a root, encodes back to %x", n.encodeRoot())
		}
	})
}

func FuzzMessage(f *testing.F) {
	seedFromVectors(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, want := range []role{roleRequest, roleReply} {
			if m, err := decodeMessage(data, want); err == nil && !bytes.Equal(m.encode(), data) {
				t.Errorf("encodes back to %x", m.encode())
			}
		}
	})
}

// FuzzAnswer requires that every request is refused or gets a valid reply.
func FuzzAnswer(f *testing.F) {
	seedFromVectors(f)
	nodes := stored(f, combs.draw(seeded(1), 300))
	change(f, nodes, bursts.draw(seeded(1), 300), nil)
	f.Fuzz(func(t *testing.T, data []byte) {
		answer, err := Open(nodes).Answer(data)
		if errors.Is(err, ErrMalformed) {
			return
		}
		check.OK(t, err)
		request, err := decodeMessage(data, roleRequest)
		check.OK(t, err)
		reply, err := decodeMessage(answer, roleReply)
		if err != nil || !reply.answers(request) {
			t.Errorf("bad reply %x: %v", answer, err)
		}
	})
}
