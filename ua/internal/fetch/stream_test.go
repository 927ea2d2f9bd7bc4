package fetch

import (
	"bytes"
	"crypto/sha256"
	"io"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/quest"
)

func TestAStreamIsWholeOnlyIfItIsRight(t *testing.T) {
	const unopened = -1
	for name, c := range map[string]struct {
		file    quest.File
		holder  *holder
		err     error
		written int
	}{
		"honest": {offered, &holder{}, nil, len(content)},
		"empty":  {quest.File{SHA256: sha256.Sum256(nil)}, &holder{}, nil, 0},
		"lying":  {offered, &holder{fault: lie}, ErrCorrupt, (pieceCount - 1) * quest.MaxPiece},
		"gone":   {offered, &holder{fault: failFrom(0, wire.NotFound)}, errGone, unopened},
		"huge":   {quest.File{Size: quest.MaxFile + 1}, &holder{}, wire.TooLarge, unopened},
	} {
		var got bytes.Buffer
		opened := 0
		err := Stream(t.Context(), Job{File: c.file, Sources: []Source{c.holder.ask}}, func(quest.File) io.Writer { opened++; return &got })
		check.Is(t, name, err, c.err)
		check.Equal(t, name+": times opened", opened, min(c.written+1, 1))
		check.Equal(t, name+": bytes written", got.Len(), max(c.written, 0))
		check.Equal(t, name+": they are the file's", bytes.HasPrefix(content, got.Bytes()), name != "lying")
	}
}
