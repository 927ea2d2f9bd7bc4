package backup

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/store"
)

var phrase = keys.Phrase{1}

const headerSize = len(magic) + 1 + hashSize + sealedSize + hashSize

// sample returns a backup with files of zeros.
func sample(t testing.TB, k Keys, format int, files ...tar.Header) []byte {
	var out bytes.Buffer
	sealed := check.Must(newSealer(&out, k))(t)
	w := &writer{archive: tar.NewWriter(sealed)}
	check.OK(t, w.add(manifestName, check.Sure(json.Marshal(Manifest{Domain: "a.example", Format: format}))))
	for _, file := range files {
		check.OK(t, w.archive.WriteHeader(&file))
		check.Must(w.archive.Write(make([]byte, file.Size)))(t)
	}
	check.OK(t, errors.Join(w.archive.Close(), sealed.Close()))
	return out.Bytes()
}

func verify(t testing.TB, data []byte, phrase keys.Phrase) error {
	r, err := NewReader(t.Context(), bytes.NewReader(data), phrase)
	if err != nil {
		return err
	}
	return r.Verify()
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want %q", err, part)
	}
}

func TestEveryCutAndEveryChangeIsFound(t *testing.T) {
	const frame = 4 + frameSize + keys.StreamOverhead
	// The first fills its frames exactly, and so ends with an empty one.
	for _, size := range []int64{2*frameSize - 5*512, 2 * frameSize} {
		good := sample(t, KeysOf(phrase), store.Format, tar.Header{Name: "files/f", Size: size})
		check.OK(t, verify(t, good, phrase))
		check.OK(t, verify(t, append(slices.Clone(good), make([]byte, 512)...), phrase))
		check.Is(t, "two in one", verify(t, slices.Concat(good, good), phrase), ErrDamaged)
		for _, edge := range []int{len(magic) + 3, len(magic) + hashSize, headerSize, headerSize + frame, headerSize + 2*frame, len(good) - 2} {
			for at := edge - 2; at < edge+2; at++ {
				check.Is(t, fmt.Sprint("cut at ", at), verify(t, good[:at], phrase), ErrCut)
				changed := slices.Clone(good)
				changed[at] ^= 0x80
				check.Is(t, fmt.Sprint("changed at ", at), verify(t, changed, phrase), ErrDamaged)
			}
		}
		frames := good[headerSize:]
		check.Is(t, "a frame left out", verify(t, slices.Concat(good[:headerSize], frames[:frame], frames[2*frame:]), phrase), ErrDamaged)
	}
	check.Is(t, "an empty file", verify(t, nil, phrase), ErrCut)
	check.Is(t, "another kind of file", verify(t, []byte("\x1f\x8b"), phrase), ErrNoBackup)
}

func TestItTakesThePhraseToReadAndTheServersKeyToWrite(t *testing.T) {
	k := KeysOf(phrase)
	check.Is(t, "another phrase", verify(t, sample(t, k, store.Format), keys.Phrase{2}), ErrPhrase)
	check.Is(t, "made with the public half", verify(t, sample(t, Keys{Recovery: k.Recovery}, store.Format), phrase), ErrDamaged)
}

func TestNewerFormatsAreRefusedByName(t *testing.T) {
	newer := sample(t, KeysOf(phrase), store.Format+1)
	wantError(t, verify(t, newer, phrase), fmt.Sprintf("the store in the backup has format %d", store.Format+1))
	newer[len(magic)]++
	wantError(t, verify(t, newer[:len(magic)+1], phrase), "the backup has format 2 and this umsd reads format 1")
}

func TestARestoreWritesOnlyPlainFilesInItsDirectory(t *testing.T) {
	for _, bad := range []struct {
		tar.Header
		want string
	}{
		{tar.Header{Name: "files/../../../out"}, "leaves the directory"},
		{tar.Header{Name: "/out"}, "leaves the directory"},
		{tar.Header{Name: "bodies/../../../out"}, "leaves the directory"},
		{tar.Header{Name: "files/link", Typeflag: tar.TypeSymlink, Linkname: ".."}, "no umsd writes"},
		{tar.Header{Name: "files/store.db"}, "no umsd writes"},
		{tar.Header{Name: "bodies/x"}, "no umsd writes"},
	} {
		parent := t.TempDir()
		dir := filepath.Join(parent, "data")
		r := check.Must(NewReader(t.Context(), bytes.NewReader(sample(t, KeysOf(phrase), store.Format, tar.Header{Name: "files/good"}, bad.Header)), phrase))(t)
		wantError(t, r.Restore(dir, func(string) error { return nil }), bad.want)
		check.Equal(t, "what is beside it", len(check.Sure(os.ReadDir(parent))), 1)
		check.Equal(t, "what is in it", len(check.Sure(os.ReadDir(dir))), 0)
	}
}

func FuzzReader(f *testing.F) {
	good := sample(f, KeysOf(phrase), store.Format, tar.Header{Name: "files/f", Size: 1})
	f.Add(good[:headerSize], good[headerSize:])
	f.Fuzz(func(t *testing.T, header, frames []byte) {
		// Each process seals its own sample, so only the length can be compared.
		if data := slices.Concat(header, frames); verify(t, data, phrase) == nil && len(data) < len(good) {
			t.Fatal("a shorter backup verifies")
		}
	})
}
