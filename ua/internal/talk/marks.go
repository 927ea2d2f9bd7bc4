package talk

import (
	"context"
	"sync"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/ua/internal/device"
)

// Mark is a listener's place in all conversations. It means something only to the
// device that gave it. The zero mark stands for the present.
type Mark string

// marks are this device's alone, as is the order in which posts have come.
const marks kv.Table[[]byte] = "marks" // blinded label

// keepEvery is how long a mark may wait to be written.
const keepEvery = 5 * time.Second

// keeper writes the marks of one label.
type keeper struct {
	device *device.Device
	label  string
	made   bool // the label had no mark before

	// writing guards written, and is held for as long as a write takes.
	writing sync.Mutex
	written Mark

	mu     sync.Mutex // guards what follows
	latest Mark
	timer  *time.Timer // set while a write is due
	closed bool
}

// resume returns the keeper of a label. One that is new is given the present, at once.
func (t Talk) resume(ctx context.Context, label string) (*keeper, error) {
	now, err := t.Source.Now(ctx)
	if err != nil {
		return nil, err
	}
	k := &keeper{device: t.Device, label: label, written: now}
	err = t.Device.UpdateFull(func(s device.Tx) error {
		if kept, ok := marks.Get(s.DB, s.Blind(label)); ok {
			k.written = Mark(kept)
		} else {
			marks.Put(s.DB, s.Blind(label), []byte(now))
			k.made = true
		}
		return nil
	})
	k.latest = k.written
	return k, err
}

func (k *keeper) keep(m Mark) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.closed || m == k.latest || m == "" {
		return
	}
	if k.latest = m; k.timer == nil {
		k.timer = time.AfterFunc(keepEvery, func() { k.device.Warn(k.write(false)) })
	}
}

// write makes the latest mark durable. After the last, no more are taken.
func (k *keeper) write(last bool) error {
	k.writing.Lock()
	defer k.writing.Unlock()
	k.mu.Lock()
	if k.timer != nil {
		k.timer.Stop()
	}
	m := k.latest
	k.timer, k.closed = nil, k.closed || last
	k.mu.Unlock()
	if m == k.written {
		return nil
	}
	err := k.device.Apply(func(s device.Tx) { marks.Put(s.DB, s.Blind(k.label), []byte(m)) })
	if err == nil {
		k.written = m
	}
	return err
}
