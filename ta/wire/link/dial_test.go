package link

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestDialHonoursContextAtEveryStage(t *testing.T) {
	for stage, script := range map[string]func(*fake){
		"TLS":     func(*fake) {},
		"INFO":    func(f *fake) { _ = f.Handshake() },
		"CONNECT": func(f *fake) { f.greet() },
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			start := time.Now()
			_, err := Dial(ctx, serve(t, script))
			if !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != time.Second {
				t.Errorf("stalled at %s: %v after %v", stage, err, time.Since(start))
			}
		})
	}
}

func TestOnlyTheGivenAddressIsDialled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := serve(t, func(f *fake) {
			f.login()
			f.request()
			f.pipe.Close()
		})
		var dialled []string
		dial := config.Dial
		config.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
			dialled = append(dialled, address)
			return dial(ctx, network, address)
		}
		if _, err := connect(t, config).Request(t.Context(), "op", nil); !errors.Is(err, ErrClosed) {
			t.Errorf("request: %v", err)
		}
		time.Sleep(time.Hour)
		if !slices.Equal(dialled, []string{config.Address}) {
			t.Errorf("dialled %q", dialled)
		}
	})
}

func TestDialerMayRefuse(t *testing.T) {
	forbidden := errors.New("a private address")
	config := serve(t, nil)
	config.Dial = func(context.Context, string, string) (net.Conn, error) { return nil, forbidden }
	if _, err := Dial(t.Context(), config); !errors.Is(err, forbidden) {
		t.Fatal(err)
	}
}

func TestLoginSignsNoNonce(t *testing.T) {
	said := make(chan string, 1)
	connect(t, serve(t, func(f *fake) {
		said <- f.greet()
		f.await("nothing")
	}))
	if line := <-said; !strings.Contains(line, `"user":"device"`) || strings.Contains(line, `"sig"`) {
		t.Fatal(line)
	}
}

func TestOnlyRefusalIsErrRefused(t *testing.T) {
	for text, refused := range map[string]bool{
		"Authorization Violation":      true,
		"Authentication Timeout":       false,
		"maximum connections exceeded": false,
	} {
		_, err := Dial(t.Context(), serve(t, func(f *fake) {
			f.greet()
			f.await("PING")
			f.say("-ERR '" + text + "'\r\n")
		}))
		if err == nil || errors.Is(err, ErrRefused) != refused {
			t.Errorf("%s: %v", text, err)
		}
	}
}
