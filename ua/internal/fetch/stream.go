package fetch

import (
	"context"
	"crypto/sha256"
	"io"
	"sync"

	"example.org/ums/ua/internal/quest"
)

// Stream does a job without a disk, and so without a second try. It calls open when there
// is something to write, and holds back the last piece until the hash is right: whoever
// has got as many bytes as the file has, has the file.
func Stream(ctx context.Context, job Job, open func(quest.File) io.Writer) error {
	if err := job.check(); err != nil {
		return err
	}
	out := sync.OnceValue(func() io.Writer { return open(job.File) })
	hash := sha256.New()
	var last []byte
	err := newPool(job).inOrder(ctx, pieces(job.File, 0), nil, func(a arrival) (err error) {
		if hash.Write(a.data); a.offset+int64(len(a.data)) == job.File.Size {
			last = a.data
		} else {
			_, err = out().Write(a.data)
		}
		return err
	})
	if err != nil {
		return err
	}
	if [sha256.Size]byte(hash.Sum(nil)) != job.File.SHA256 {
		return ErrCorrupt
	}
	_, err = out().Write(last)
	return err
}
