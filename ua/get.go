package ua

import (
	"context"
	"io"

	"example.org/ums/ua/internal/fetch"
)

// GetOptions give the Dir that a file goes to, and the Model and Preset by which its
// sources are chosen. The zero value saves in the working directory, by ready time.
type GetOptions = fetch.Options

// Fetched is a file that has been saved: its Path, and its Name, Size and SHA256 as offered.
type Fetched = fetch.Fetched

// ErrCorruptFile says that no source sent a file with the hash that its answer gave.
var ErrCorruptFile = fetch.ErrCorrupt

// Get fetches the file of the answer whose ID starts so, back along the query's path.
// It also uses that query's other answers with the same content, and checks the hash. The
// file gets a safe name, and overwrites nothing. After a failure, Get goes on where it stopped.
func (a *Agent) Get(ctx context.Context, answer string, options GetOptions) (Fetched, error) {
	return fetch.Answer(ctx, a.device, answer, options)
}

// GetStream is Get with no disk, for a file of any size. It calls open once, when the first
// bytes have come, and writes all of the file there only if its hash is right.
func (a *Agent) GetStream(ctx context.Context, answer string, open func(OfferedFile) io.Writer) error {
	job, err := fetch.JobFor(a.device, answer)
	if err != nil {
		return err
	}
	return fetch.Stream(ctx, job, open)
}
