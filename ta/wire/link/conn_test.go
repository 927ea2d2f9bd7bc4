package link

import (
	"context"
	"errors"
	"maps"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestHostileFramesOnlyEndTheConnection(t *testing.T) {
	frames := maps.Clone(badFrames)
	frames["survivable error"] = "-ERR 'Permissions Violation for Publish to \"x\"'\r\n"
	frames["empty error"] = "-ERR\r\n"
	frames["bad subscription"] = "MSG a x 0\r\n\r\n"
	for name, frame := range frames {
		synctest.Test(t, func(t *testing.T) {
			conn := connect(t, serve(t, func(f *fake) {
				f.login()
				f.request()
				f.say(frame)
				f.await("nothing")
			}))
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			if _, err := conn.Request(ctx, "op", nil); !errors.Is(err, ErrClosed) {
				t.Errorf("%s: %v", name, err)
			}
		})
	}
}

func TestUnaskedRepliesAreIgnored(t *testing.T) {
	conn := connect(t, serve(t, func(f *fake) {
		f.login()
		for subject := f.request(); subject != ""; subject = f.request() {
			f.reply("x", StatusOK, "stray")
			f.reply(subject, StatusOK, "first")
			f.reply(subject, StatusOK, "again")
		}
	}))
	for range 3 {
		if got, err := conn.Request(t.Context(), "op", nil); err != nil || string(got) != "first" {
			t.Fatalf("%q, %v", got, err)
		}
	}
}

func TestSilenceEndsTheConnectionButIdlenessDoesNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		idle := connect(t, serve(t, func(f *fake) { f.login(); f.await("nothing") }))
		silent := connect(t, serve(t, func(f *fake) {
			f.login()
			for f.await("PING") != nil {
				continue
			}
		}))
		start := time.Now()
		<-silent.Done()
		if waited := time.Since(start); waited > time.Minute {
			t.Errorf("noticed after %v", waited)
		}
		select {
		case <-idle.Done():
			t.Error("an idle connection died")
		case <-time.After(time.Hour):
		}
	})
}

func TestStalledSocketHoldsUpNeitherRequestNorClose(t *testing.T) {
	stalled := make(chan struct{})
	conn := connect(t, serve(t, func(f *fake) {
		f.login()
		f.await("PUB")
		close(stalled)
	}))
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-stalled; cancel() }()
	if _, err := conn.Request(ctx, "op", make([]byte, MaxPayload)); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	conn.Close()
	if _, err := conn.Request(t.Context(), "op", nil); !errors.Is(err, ErrClosed) {
		t.Fatal(err)
	}
}

func TestAbandonedRequestsKeepTheirRoomForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var received atomic.Int64
		config := serve(t, func(f *fake) {
			f.login()
			for f.request() != "" {
				received.Add(1)
			}
		})
		config.Lane = Guest
		conn := connect(t, config)
		window := Guest.Window().Requests
		for round := 1; round <= 2; round++ {
			for range 3 * window {
				ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
				if _, err := conn.Request(ctx, "op", nil); !errors.Is(err, context.DeadlineExceeded) {
					t.Error(err)
				}
				cancel()
			}
			if got := received.Load(); got != int64(round*window) {
				t.Errorf("round %d: %d requests sent", round, got)
			}
			time.Sleep(abandonedFor)
		}
	})
}

func TestBusyServerSlowsTheWholeConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var received atomic.Int64
		conn := connect(t, serve(t, func(f *fake) {
			f.login()
			for subject := f.request(); subject != ""; subject = f.request() {
				received.Add(1)
				f.reply(subject, StatusBusy, "")
			}
		}))
		const patience = 2 * time.Second
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		var callers sync.WaitGroup
		for range 1000 {
			callers.Go(func() {
				if _, err := conn.Request(ctx, "op", nil); !errors.Is(err, context.DeadlineExceeded) {
					t.Error(err)
				}
			})
		}
		callers.Wait()
		allowed := int64(patience/Device.Pause(0)) + int64(Device.Window().Requests)
		if got := received.Load(); got <= 1000 || got > allowed {
			t.Errorf("%d requests sent, where %d are allowed", got, allowed)
		}
	})
}

func TestBadRequestsAreNotSent(t *testing.T) {
	conn := connect(t, serve(t, func(f *fake) {
		f.login()
		f.reply(f.request(), StatusOK, "the first to arrive")
	}))
	for _, op := range []string{"", "a b", "a\r\nPUB", ">", "a.*", "a..b", "é"} {
		if _, err := conn.Request(t.Context(), op, nil); err == nil {
			t.Errorf("sent %q", op)
		}
	}
	if _, err := conn.Request(t.Context(), "op", make([]byte, MaxPayload+1)); !errors.Is(err, ErrTooLarge) {
		t.Error(err)
	}
	if _, err := conn.Request(t.Context(), "chunk.put-2", nil); err != nil {
		t.Error(err)
	}
}
