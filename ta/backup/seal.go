package backup

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

const (
	magic = "ums-backup\n"
	// version is that of the header, the frames and the archive in them.
	version = 1

	sealLabel keys.Label = "backup"
	hashSize             = len(keys.Hash{})
	// sealedSize is that of a secret under [keys.Hybrid].
	sealedSize = 1120 + len(keys.Secret{}) + 16
	frameSize  = 256 << 10
	maxPadding = 1 << 20
)

// Why a backup is not read.
var (
	ErrNoBackup = errors.New("this is not a backup that `umsd backup` wrote; if it was compressed or encrypted again, undo that first")
	ErrPhrase   = errors.New("this is not the recovery phrase of the server that made the backup; give the one that `umsd init` showed for it")
	ErrCut      = errors.New("the backup is cut short")
	ErrDamaged  = errors.New("the backup is damaged")
)

// Keys write backups, and cannot read one.
type Keys struct {
	Recovery keys.Recipient
	// Proof is known only to the server and to whoever has the phrase. Anyone
	// could seal to Recovery, so the key of the frames depends on this too.
	Proof keys.Secret
}

// KeysOf returns those of the organisation with a phrase.
func KeysOf(phrase keys.Phrase) Keys {
	return Keys{wire.RecoveryKey(phrase).Recipient(), phrase.Secret().Derive("backup proof")}
}

func (k Keys) stream(fresh keys.Secret) keys.Stream {
	return k.Proof.Derive(sealLabel, fresh[:]).Stream(sealLabel)
}

// sealer seals what is written to it. Without Close, that is found to be cut short.
type sealer struct {
	to           io.Writer
	stream       keys.Stream
	frames       int
	plain, frame []byte
}

func newSealer(to io.Writer, k Keys) (*sealer, error) {
	fresh, recipient := keys.NewSecret(), k.Recovery.Hash()
	header := slices.Concat([]byte(magic), []byte{version}, recipient[:])
	sealed, err := k.Recovery.Seal(sealLabel, fresh[:], header)
	if err != nil {
		return nil, err
	}
	sum := keys.Sum(sealLabel, header, sealed)
	_, err = to.Write(slices.Concat(header, sealed, sum[:]))
	return &sealer{to: to, stream: k.stream(fresh)}, err
}

func (s *sealer) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n := min(len(rest), frameSize-len(s.plain))
		if s.plain, rest = append(s.plain, rest[:n]...), rest[n:]; len(s.plain) == frameSize {
			if err := s.flush(); err != nil {
				return 0, err
			}
		}
	}
	return len(p), nil
}

func (s *sealer) flush() error {
	s.frame = s.stream.Seal(binary.BigEndian.AppendUint32(s.frame[:0], uint32(len(s.plain))), s.frames, s.plain)
	s.frames, s.plain = s.frames+1, s.plain[:0]
	_, err := s.to.Write(s.frame)
	return err
}

// Close writes the last frame, which is the only one that is not full.
func (s *sealer) Close() error { return s.flush() }

// opener reads what a sealer wrote. It gives nothing that it has not verified,
// and io.EOF only at the true end.
type opener struct {
	from         io.Reader
	offset       int64
	stream       keys.Stream
	frames       int
	frame, plain []byte
	err          error // what follows plain
}

func newOpener(from io.Reader, phrase keys.Phrase) (*opener, error) {
	o := &opener{from: from, frame: make([]byte, frameSize+keys.StreamOverhead)}
	header := make([]byte, len(magic)+1+hashSize+sealedSize+hashSize)
	start, rest := header[:len(magic)+1], header[len(magic)+1:]
	err := o.fill(start)
	switch n := min(int(o.offset), len(magic)); {
	case string(start[:n]) != magic[:n]:
		return nil, ErrNoBackup
	case err != nil:
		return nil, err
	case start[len(magic)] > version:
		return nil, fmt.Errorf("the backup has format %d and this umsd reads format %d; use the newer umsd", start[len(magic)], version)
	}
	if err := o.fill(rest); err != nil {
		return nil, err
	}
	k, summed := KeysOf(phrase), header[:len(header)-hashSize]
	context, sealed := summed[:len(summed)-sealedSize], summed[len(summed)-sealedSize:]
	if keys.Sum(sealLabel, summed) != keys.Hash(header[len(summed):]) {
		return nil, damagedAt(0)
	} else if k.Recovery.Hash() != keys.Hash(rest) {
		return nil, ErrPhrase
	}
	fresh, err := wire.RecoveryKey(phrase).Open(sealLabel, sealed, context)
	if err != nil {
		return nil, damagedAt(0)
	}
	o.stream = k.stream(keys.Secret(fresh))
	return o, nil
}

func damagedAt(offset int64) error {
	return fmt.Errorf("%w, or was not made by this server: the part from byte %d does not verify; use another copy", ErrDamaged, offset)
}

func (o *opener) fill(buffer []byte) error {
	n, err := io.ReadFull(o.from, buffer)
	if o.offset += int64(n); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%w: it ends after %d bytes; copy it again, or use another", ErrCut, o.offset)
	}
	return err
}

func (o *opener) Read(p []byte) (int, error) {
	for len(o.plain) == 0 {
		if o.err != nil {
			return 0, o.err
		}
		o.err = o.next()
	}
	n := copy(p, o.plain)
	o.plain = o.plain[n:]
	return n, nil
}

func (o *opener) next() error {
	start := o.offset
	if err := o.fill(o.frame[:4]); err != nil {
		return err
	}
	size := int(min(binary.BigEndian.Uint32(o.frame), frameSize+1))
	if size > frameSize {
		return damagedAt(start)
	}
	sealed := o.frame[:size+keys.StreamOverhead]
	err := o.fill(sealed)
	if err != nil {
		return err
	}
	if o.plain, err = o.stream.Open(sealed[:0], o.frames, sealed); err != nil {
		return damagedAt(start)
	}
	if o.frames++; size == frameSize {
		return nil
	}
	// A tape, or dd, may have filled the last block with zeros.
	padding, err := io.ReadAll(io.LimitReader(o.from, maxPadding+1))
	if err == nil && (len(padding) > maxPadding || len(bytes.TrimLeft(padding, "\x00")) > 0) {
		err = fmt.Errorf("%w: more follows its end, at byte %d; if two were joined in one file, split them there", ErrDamaged, o.offset)
	}
	return cmp.Or(err, io.EOF)
}
