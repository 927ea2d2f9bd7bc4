package device

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"example.org/ums/internal/codec"
	"example.org/ums/internal/durable"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/outbox"
)

// WaitingDir has a sealed file for each delivery that could not leave a hosted device,
// and exists only while there is one. A backup has these files, and not the cache.
const WaitingDir = "waiting"

func (d *Device) waitingDir() string { return filepath.Join(d.config.Dir, WaitingDir) }

func (d *Device) waitingCipher() keys.Cipher { return d.config.Ring.Device.Cipher("waiting") }

// SetAside brings [WaitingDir] up to date. It is for one goroutine at a time.
func (d *Device) SetAside() error {
	if err := d.writeWaiting(); err != nil || !d.copied() {
		return err
	}
	return d.config.Copies.Keep(WaitingDir)
}

func (d *Device) writeWaiting() error {
	unsent, stuck := map[string]bool{}, map[string]outbox.Ref{}
	_, err := Peek(d, func(s Tx) wire.Nothing {
		for each := range s.Unsent() {
			name := fmt.Sprintf("%s-%x", each.Message, each.Slot)
			if unsent[name] = true; each.Reason != nil { // The others are being handed over at this moment.
				stuck[name] = each.Ref
			}
		}
		return wire.Nothing{}
	})
	if err != nil {
		return err
	}
	files, err := os.ReadDir(d.waitingDir())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, file := range files {
		delete(stuck, file.Name())
	}
	// New ones first: they may stand for one that has gone, as members do for their address.
	for name, ref := range stuck {
		if err := d.strand(name, ref); err != nil {
			return err
		}
	}
	left := len(stuck)
	for _, file := range files {
		if unsent[file.Name()] {
			left++
		} else if err := os.Remove(filepath.Join(d.waitingDir(), file.Name())); err != nil {
			return err
		}
	}
	if left > 0 {
		return nil
	}
	return os.RemoveAll(d.waitingDir())
}

func (d *Device) strand(name string, ref outbox.Ref) error {
	plain, err := Peek(d, func(s Tx) []byte {
		if stranded, ok := s.Strand(ref); ok && stranded.Delivery.Status == wire.Local {
			return codec.Encode(stranded)
		}
		return nil
	})
	if err != nil || plain == nil {
		return err
	}
	if err := durable.MkdirAll(d.waitingDir()); err != nil {
		return err
	}
	return durable.WriteFile(filepath.Join(d.waitingDir(), name), d.waitingCipher().Seal(plain, []byte(name)))
}

// refloat gives a new cache what was set aside from one that has been lost.
func (d *Device) refloat(s Tx) error {
	files, err := os.ReadDir(d.waitingDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, file := range files {
		if temporary, _ := filepath.Match(durable.TempPattern, file.Name()); temporary {
			continue
		}
		data, err := os.ReadFile(filepath.Join(d.waitingDir(), file.Name()))
		if err != nil {
			return err
		}
		var stranded outbox.Stranded
		if data, err = d.waitingCipher().Open(data, []byte(file.Name())); err == nil {
			err = codec.DecodeLoose(data, &stranded)
		}
		if err != nil {
			d.Warn(fmt.Errorf("message %.10s was waiting to leave, is damaged, and must be sent again: %w", file.Name(), err))
			continue
		}
		s.Refloat(stranded)
	}
	return err
}

// CopyWaiting gives an empty directory the mail that waits in another of the same device,
// with its large bodies. The cache that is first opened there takes it up.
func CopyWaiting(to, from string) error {
	for _, name := range []string{WaitingDir, bodiesDir} {
		source := filepath.Join(from, name)
		if _, err := os.Stat(source); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := os.CopyFS(filepath.Join(to, name), os.DirFS(source)); err != nil {
			return err
		}
	}
	return nil
}
