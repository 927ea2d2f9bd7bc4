package crates

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"example.org/ums/internal/bodies"
	"example.org/ums/ta/store"
	"example.org/ums/tism"
)

// importsAtOnce is how many bodies are moved at a time.
const importsAtOnce = 8

// Import makes the buckets, and moves into them the bodies of a single agent whose store
// nobody has open for writing. It deletes no file until all are durable there. After a
// failure, call it again: it passes over what is done.
func (c *Crates) Import(ctx context.Context, dir string) error {
	if err := c.MakeBuckets(ctx); err != nil {
		return err
	}
	files := store.BodiesIn(dir)
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(importsAtOnce)
	err := store.EachCrate(dir, func(crate bodies.Crate) error {
		group.Go(func() error { return c.importBody(groupCtx, files, crate) })
		return groupCtx.Err()
	})
	if err = cmp.Or(group.Wait(), err); err != nil {
		return fmt.Errorf("moving large bodies into the cluster: %w", err)
	}
	if err := files.Sweep(time.Now(), func(tism.ID) bool { return false }); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// MakeBuckets makes those that are missing.
func (c *Crates) MakeBuckets(ctx context.Context) error {
	for number := range Buckets {
		if err := c.makeBucket(ctx, c.bucket(number)); err != nil {
			return fmt.Errorf("making the buckets for large bodies: %w", err)
		}
	}
	return nil
}

// makeBucket leaves one that exists as it is.
func (c *Crates) makeBucket(ctx context.Context, b bucket) error {
	_, err := insist(ctx, writeAgain, func(ctx context.Context) (jetstream.ObjectStore, error) {
		made, err := c.mesh.JetStream().CreateObjectStore(ctx, jetstream.ObjectStoreConfig{
			Bucket: string(b), Replicas: c.mesh.Replicas(),
			Description: "Large bodies of ums messages. It lists no objects, and is not empty.",
		})
		if errors.Is(err, jetstream.ErrBucketExists) {
			err = nil
		}
		return made, err
	})
	return err
}

// importBody copies a file as it is. One that is damaged or absent is so afterwards too,
// and is found and mended in the same way.
func (c *Crates) importBody(ctx context.Context, files bodies.Dir, crate bodies.Crate) error {
	file, err := os.Open(filepath.Join(string(files), crate.Body.String()))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.Size() == 0 {
		return err
	}
	chunk := func(index int) ([]byte, error) {
		return io.ReadAll(io.NewSectionReader(file, int64(index)*tism.SealedChunkSize, tism.SealedChunkSize))
	}
	// The chunks go in order, so the last stands for all.
	last := int((info.Size() - 1) / tism.SealedChunkSize)
	there, err := insist(ctx, readAgain, func(ctx context.Context) ([]byte, error) { return c.askAny(ctx, crate, last) })
	if err != nil {
		return err
	}
	if here, err := chunk(last); err != nil || bytes.Equal(here, there) {
		return err
	}
	for index := 0; index <= last && err == nil; index++ {
		var data []byte
		if data, err = chunk(index); err == nil {
			err = c.Put(ctx, crate, index, data)
		}
	}
	return err
}

// Tidy deletes the unfinished uploads that a leader left when it was killed. Call it
// when a node starts.
func Tidy(dir string) error { return os.RemoveAll(string(store.ArrivalsIn(dir))) }
