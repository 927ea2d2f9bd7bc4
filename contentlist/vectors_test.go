package contentlist

import (
	"bytes"
	"encoding/hex"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.org/ums/internal/check"
)

// vector is one line of a file in testdata: a word, fields in hex, a remark.
type vector struct {
	word   string
	fields [][]byte
	remark string
}

func readVectors(t testing.TB, path string) []vector {
	t.Helper()
	text, err := os.ReadFile(path)
	check.OK(t, err)
	var vectors []vector
	for line := range strings.Lines(string(text)) {
		line, remark, _ := strings.Cut(line, "#")
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		v := vector{word: words[0], remark: strings.TrimSpace(remark)}
		for _, word := range words[1:] {
			field, err := hex.DecodeString(word)
			check.OK(t, err)
			v.fields = append(v.fields, field)
		}
		vectors = append(vectors, v)
	}
	return vectors
}

func vectorFiles(t testing.TB, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("testdata", pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no vectors match %s: %v", pattern, err)
	}
	return paths
}

func TestListVectors(t *testing.T) {
	for _, path := range vectorFiles(t, "list-*.txt") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			nodes, records := Memory{}, Memory{}
			for _, v := range readVectors(t, path) {
				switch v.word {
				case "id":
					change(t, nodes, []ID{ID(v.fields[0])}, nil)
				case "record":
					records.Put(v.fields[0], v.fields[1])
				case "hash":
					if hash := summaryOf(t, Open(records)).Hash; !bytes.Equal(hash[:], v.fields[0]) {
						t.Errorf("hash %x", hash[:])
					}
				case "exchange":
					if reply, err := Open(records).Answer(v.fields[0]); err != nil || !bytes.Equal(reply, v.fields[1]) {
						t.Errorf("%s: reply %x, %v", v.remark, reply, err)
					}
				default:
					t.Fatalf("unknown word %q", v.word)
				}
			}
			if !maps.EqualFunc(nodes, records, bytes.Equal) {
				t.Error("the IDs give other records")
			}
		})
	}
}

func TestRejectedVectors(t *testing.T) {
	for _, v := range readVectors(t, "testdata/rejected.txt") {
		var err error
		want := ErrMalformed
		switch v.word {
		case "request":
			_, err = Open(Memory{}).Answer(v.fields[0])
		case "reply":
			_, err = decodeMessage(v.fields[0], roleReply)
		case "root":
			_, err = Open(Memory{string(rootSlot.key()): v.fields[0]}).Summary()
			want = ErrDamaged
		}
		// The remark is the reason, so a vector cannot pass by failing for another.
		if !errors.Is(err, want) || !strings.HasSuffix(err.Error(), v.remark) {
			t.Errorf("%s with %s: %v", v.word, v.remark, err)
		}
	}
}
