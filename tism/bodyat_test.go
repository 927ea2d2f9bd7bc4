package tism

import (
	"errors"
	"io"
	"testing"
	"testing/iotest"
)

func TestABodyIsReadInAnyOrder(t *testing.T) {
	for _, size := range []int{0, 1, 1000} {
		if err := iotest.TestReader(ofSize(size).BodyAt(key, nil), counting(size)); err != nil {
			t.Errorf("%d bytes: %v", size, err)
		}
	}
	const size = 2*ChunkSize + 5
	m, want := ofSize(size), counting(size)
	body := m.BodyAt(key, func(index int) ([]byte, error) { return m.chunks[index], nil })
	for _, offset := range []int{size - 10, ChunkSize - 3, 0, 2*ChunkSize - 10} {
		got := make([]byte, 10)
		if _, err := body.ReadAt(got, int64(offset)); err != nil || string(got) != string(want[offset:offset+10]) {
			t.Errorf("at %d: got %x, %v", offset, got, err)
		}
	}
	m.chunks[0], m.chunks[2] = m.chunks[2], m.chunks[0]
	if _, err := io.ReadAll(body); !errors.Is(err, ErrChunk) {
		t.Errorf("chunks out of place gave %v", err)
	}
}
