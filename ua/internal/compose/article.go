package compose

import (
	"context"
	"io"
)

// Article is [Composer.Submit] for a newsreader, whose recipients may be targets.
func (c Composer) Article(ctx context.Context, to []string, mail io.Reader) (Job, error) {
	job, err := c.Submit(ctx, Submission{From: string(c.Device.Self.Address()), To: to, Mail: mail})
	job.envelope = false
	return job, err
}
