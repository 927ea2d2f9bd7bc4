package drafts

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"example.org/ums/internal/durable"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/letter"
)

const (
	fileLabel keys.Label = "web attachment"
	// piece is how much of a file is sealed at a time, and tag what that adds.
	piece, tag = 64 << 10, 16
	// maxName bounds the name and the media type of a file.
	maxName = 255
)

// File is an attachment.
type File struct {
	Key             Key
	Name, MediaType string
	Size            int64
	Secret          keys.Secret
}

var errTooMuch = wire.TooLarge.Errorf("a message may have %d files, and %s of them in all; send fewer at once", MaxFiles, humanize.IBytes(uint64(MaxAttached)))

func (d Draft) find(file Key) int {
	return slices.IndexFunc(d.Files, func(f File) bool { return f.Key == file })
}

func (d Draft) takes(size int64) error {
	if len(d.Files) >= MaxFiles || size > MaxAttached-d.Size() {
		return errTooMuch
	}
	return nil
}

// Attach adds a file with a key, a name and a media type, unless the draft has that key. Its
// Size is the most that it may have, and one that would not fit is refused unread.
func (a Account) Attach(key Key, f File, content io.Reader) (Draft, error) {
	d, err := a.Get(key)
	if err != nil || d.End != nil || d.find(f.Key) >= 0 {
		return d, err
	}
	if err := d.takes(f.Size); err != nil {
		return d, err
	}
	release, err := a.reserve(key, f.Size)
	if err != nil {
		return d, err
	}
	defer release()
	sealed, err := a.receive(&f, content)
	if err != nil {
		return d, err
	}
	defer os.Remove(sealed)
	return a.change(key, func(d *Draft) error {
		if a.ending[key] {
			return errEnded
		} else if d.find(f.Key) >= 0 {
			return nil
		} else if err := d.takes(f.Size); err != nil {
			return err
		}
		d.Files, d.Saved = append(d.Files, f), time.Now()
		return os.Rename(sealed, a.path(key, string(f.Key))) // Writing the record syncs the folder.
	})
}

func (a Account) reserve(key Key, size int64) (release func(), _ error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := errors.Join(a.makeRoom(0, size, key), durable.MkdirAll(a.dir)); err != nil {
		return nil, err
	}
	a.arriving += size
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.arriving -= size
	}, nil
}

// receive completes a file's description, and returns the temporary place of its sealed content.
func (a Account) receive(f *File, content io.Reader) (path string, err error) {
	out, err := os.CreateTemp(a.dir, durable.TempPattern)
	if err != nil {
		return "", err
	}
	defer func() {
		if err = errors.Join(err, out.Close()); err != nil {
			os.Remove(out.Name())
		}
	}()
	most := f.Size
	f.Name, f.MediaType, f.Size, f.Secret = clip(f.Name), clip(f.MediaType), 0, keys.NewSecret()
	var plain, sealed []byte
	stream, buffer := f.Secret.Stream(fileLabel), make([]byte, piece)
	for index := 0; index == 0 || len(plain) == piece; index++ {
		if plain, err = fill(buffer, content); err != nil {
			return "", fmt.Errorf("the file did not arrive whole; attach it again: %w", err)
		}
		if f.Size += int64(len(plain)); f.Size > most {
			return "", errTooMuch
		}
		sealed = stream.Seal(sealed[:0], index, plain)
		if _, err := out.Write(sealed); err != nil {
			return "", err
		}
	}
	return out.Name(), out.Sync()
}

// fill is [io.ReadFull] that tells the end of a source from one that is cut short.
func fill(buffer []byte, source io.Reader) (_ []byte, err error) {
	n := 0
	for n < len(buffer) && err == nil {
		var read int
		read, err = source.Read(buffer[n:])
		n += read
	}
	if err == io.EOF {
		err = nil
	}
	return buffer[:n], err
}

// clip keeps the end of a long name, which has its extension.
func clip(name string) string { return strings.ToValidUTF8(name[max(len(name)-maxName, 0):], "") }

// Detach removes a file, if the draft has it.
func (a Account) Detach(key, file Key) (Draft, error) {
	d, err := a.change(key, func(d *Draft) error {
		if a.ending[key] {
			return errEnded
		}
		d.Files = slices.DeleteFunc(d.Files, func(f File) bool { return f.Key == file })
		return nil
	})
	if err != nil {
		return d, err
	}
	return d, os.RemoveAll(a.path(key, string(file)))
}

// Attachments returns a draft's files, to be opened.
func (a Account) Attachments(d Draft) (all []letter.Attachment) {
	for _, f := range d.Files {
		all = append(all, letter.Attachment{Name: f.Name, MediaType: f.MediaType, Open: func() (io.ReadCloser, error) {
			file, err := os.Open(a.path(d.Key, string(f.Key)))
			if err != nil {
				return nil, err
			}
			return &opener{file: file, stream: f.Secret.Stream(fileLabel), left: f.Size, sealed: make([]byte, piece+tag)}, nil
		}})
	}
	return all
}

// opener reads a sealed file, and fails unless it has all of its size.
type opener struct {
	file                 *os.File
	stream               keys.Stream
	index                int
	left                 int64
	sealed, plain, ready []byte
}

func (o *opener) Read(p []byte) (int, error) {
	if len(o.ready) == 0 {
		if o.left == 0 {
			return 0, io.EOF
		}
		sealed, err := fill(o.sealed, o.file)
		if err != nil {
			return 0, err
		}
		if o.plain, err = o.stream.Open(o.plain[:0], o.index, sealed); err != nil {
			return 0, errors.New("it has been damaged on the server; remove it, and attach it again")
		}
		o.ready, o.index, o.left = o.plain, o.index+1, o.left-int64(len(o.plain))
	}
	n := copy(p, o.ready)
	o.ready = o.ready[n:]
	return n, nil
}

func (o *opener) Close() error { return o.file.Close() }
