package office

import (
	"bytes"
	"errors"
	"io"

	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/letter"
)

// text is a sealed message on its way out. It is opened afresh for each reading,
// so that none of it is ever on disk, and little in memory.
type text struct {
	message tism.Opened
	chunks  tism.ChunkSource
}

// read returns the header as it goes out, and the rest. Line ends are mended
// first, so the fields that are checked are those that the next server will see.
func (t text) read() (*letter.Block, io.Reader, error) {
	header, rest, err := letter.ReadBlock(letter.StrictCRLF(body{t.message.Body(t.chunks)}))
	switch {
	case errors.Is(err, letter.ErrLongHeader):
		return nil, nil, wire.TooLarge.Errorf("%v", err).WithStatus("5.3.4")
	case err != nil:
		return nil, nil, err
	}
	header.Delete("Bcc")
	header.Delete("Resent-Bcc")
	if !header.Complete() {
		// Without the empty line, a lenient reader would find fields that nobody has checked.
		rest = io.MultiReader(bytes.NewReader([]byte("\r\n")), rest)
	}
	return header, rest, nil
}

func (t text) open() io.Reader {
	header, rest, err := t.read()
	if err != nil {
		return failed{err}
	}
	return io.MultiReader(bytes.NewReader(header.Bytes()), rest)
}

// body gives a kind to the errors of a sealed body. Those of its chunks' source
// have one; any other means that it was sealed wrongly, which no retry can mend.
type body struct{ io.Reader }

func (b body) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = unreadable(err)
	}
	return n, err
}

func unreadable(err error) error {
	if _, known := errors.AsType[*wire.Error](err); known {
		return err
	}
	return wire.Invalid.Errorf("the gateway cannot open the message: %v", err).WithStatus("5.6.0")
}

type failed struct{ err error }

func (f failed) Read([]byte) (int, error) { return 0, f.err }
