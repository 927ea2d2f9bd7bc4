package fetch

import (
	"cmp"
	"context"

	"example.org/ums/replication/choice"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/quest"
	"example.org/ums/ua/internal/routed"
)

// maxSources bounds the answers with one content that are used together.
const maxSources = 16

// Options say where a file goes, and how its sources are chosen.
type Options struct {
	// Dir is made if need be.
	Dir string
	// Model chooses the source of each piece. Priority prefers the answer that was named.
	Model  choice.Model
	Preset choice.Preset
}

// Fetched is a file that has been saved.
type Fetched struct {
	Path string
	quest.File
}

// Answer fetches the file of the kept answer whose ID starts with prefix.
func Answer(ctx context.Context, d *device.Device, prefix string, options Options) (Fetched, error) {
	job, err := JobFor(d, prefix)
	if err != nil {
		return Fetched{}, err
	}
	options.Dir = cmp.Or(options.Dir, ".")
	transfer := device.Transfer{Phase: device.Downloading, Total: job.File.Size}
	job.Options, job.Progress = options, func(done int64) {
		transfer.Done = done
		d.Report(transfer)
	}
	path, err := File(ctx, job)
	transfer.Ended = true
	d.Report(transfer)
	return Fetched{path, job.File}, err
}

// JobFor returns the file and the sources of the kept answer whose ID starts with prefix.
func JobFor(d *device.Device, prefix string) (Job, error) {
	kept, err := quest.Replicas(d, prefix, maxSources)
	if err != nil {
		return Job{}, err
	}
	job := Job{File: kept[0].File}
	for _, k := range kept {
		job.Sources = append(job.Sources, func(ctx context.Context, piece quest.Piece) ([]byte, error) {
			return k.Channel.Call(quest.Request{Piece: &piece}, func(sealed []byte) ([]byte, error) {
				return routed.Relay(ctx, d, k.Trail, sealed)
			})
		})
	}
	return job, nil
}
