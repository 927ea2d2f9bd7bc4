package device

import (
	"context"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// supply gives the agent this device's copies of what its disk has damaged. The
// agent asks until it has them, so a failure here is none of the sync's.
func (d *Device) supply(ctx context.Context, losses []wire.Loss) {
	give := func(r wire.Replacement) bool {
		_, err := wire.Supply.Call(ctx, d.Home, r)
		return err == nil
	}
	for _, loss := range losses {
		own, _ := Peek(d, func(s Tx) (own wire.Replacement) {
			if t, ok := s.TISM(loss.TISM); ok {
				own.TISM = t
			} else if items := s.Items(loss.Target, []target.EntryID{loss.Entry}); len(items) > 0 {
				own.Entry = &items[0].Entry
			}
			return own
		})
		if len(loss.Chunks) == 0 && own != (wire.Replacement{}) && !give(own) && ctx.Err() != nil {
			return
		}
		for i := 0; own.TISM != nil && i < len(loss.Chunks); i++ {
			data, err := d.Bodies.Chunk(loss.TISM, own.TISM.Envelope, loss.Chunks[i])
			if err != nil || !give(wire.Replacement{Chunk: &wire.Chunk{TISM: loss.TISM, Index: loss.Chunks[i], Data: data}}) {
				break
			}
		}
	}
}
