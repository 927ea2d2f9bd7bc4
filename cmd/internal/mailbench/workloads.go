//go:build unix

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// fillTag is fixed so that read can reuse and audit an earlier fill.
const fillTag = "fill"

func freshTag() string { return fmt.Sprintf("%x", time.Now().UnixMicro()) }

type sender interface {
	send(msg []byte) error
	quit()
}

// load sends msgs over -c connections and waits until INBOX, which held base
// messages, shows them all. The clock starts once every connection is ready.
func load(watch *imapConn, base int, msgs [][]byte, by string, r result) error {
	senders := make([]sender, *conns)
	for i := range senders {
		var err error
		if by == "append" {
			senders[i], err = dialIMAP()
		} else {
			senders[i], err = dialSMTP()
		}
		if err != nil {
			return err
		}
		defer senders[i].quit()
	}
	runtime.GC()

	var wg sync.WaitGroup
	var taken, accepted atomic.Int64
	errs := make([]error, len(senders))
	start, startCPU := time.Now(), cpu()
	for k, s := range senders {
		wg.Add(1)
		go func() {
			defer wg.Done()
			for i := taken.Add(1); i <= int64(len(msgs)); i = taken.Add(1) {
				if errs[k] = s.send(msgs[i-1]); errs[k] != nil {
					return
				}
				accepted.Add(1)
			}
		}()
	}
	wg.Wait()
	r["by"], r["connections"], r["accepted"] = by, *conns, accepted.Load()
	r["accepted_per_s"] = perSecond(int(accepted.Load()), time.Since(start))
	if err := cmp.Or(errs...); err != nil {
		return err
	}

	// Polling at 1% of the elapsed time bounds both the error and the load.
	for shown := 0; ; time.Sleep(time.Since(start) / 100) {
		n, err := watch.messages()
		if err != nil {
			return fmt.Errorf("%d of %d messages visible: %w", shown, len(msgs), err)
		}
		if shown = n - base; shown >= len(msgs) {
			break
		}
	}
	took := time.Since(start)
	r["visible_ms"], r["visible_per_s"] = ms(took), perSecond(len(msgs), took)
	r["client_cpu_ms"] = ms(cpu() - startCPU)
	return nil
}

// verify checks that INBOX holds exactly c after its first base messages.
func verify(watch *imapConn, base int, c *corpus, r result) error {
	a := newAudit(c)
	if err := watch.do("SELECT INBOX", nil); err != nil {
		return err
	}
	if err := watch.download(base+1, a); err != nil {
		return err
	}
	return a.finish(r)
}

func deliver(n int, r result) error {
	c := generate(freshTag(), n)
	sizes := make([]int, n)
	for i, m := range c.msgs {
		sizes[i] = len(m)
	}
	slices.Sort(sizes)
	r["bytes"], r["median_bytes"] = c.size, sizes[n/2]

	watch, err := dialIMAP()
	if err != nil {
		return err
	}
	defer watch.quit()
	base, err := watch.messages()
	if err != nil {
		return err
	}
	r["already_in_inbox"] = base
	if err := load(watch, base, c.msgs, "smtp", r); err != nil {
		return err
	}
	return verify(watch, base, c, r)
}

func latency(n int, r result) error {
	c := generate(freshTag(), n)
	s, err := dialSMTP()
	if err != nil {
		return err
	}
	defer s.quit()
	watch, err := dialIMAP()
	if err != nil {
		return err
	}
	defer watch.nc.Close()
	if err := watch.do("SELECT INBOX", nil); err != nil {
		return err
	}
	base := watch.exists
	if r["poll"] = *poll; !*poll {
		watch.start("IDLE")
		if err := watch.until("+", nil); err != nil {
			return err
		}
	}

	var accepted, notified []time.Duration
	for i, m := range c.msgs {
		time.Sleep(20 * time.Millisecond) // let the server go quiet
		start := time.Now()
		sent := make(chan error, 1)
		go func() { // the notification may come before the 250
			err := s.send(m)
			accepted = append(accepted, time.Since(start))
			if sent <- err; err != nil {
				watch.nc.Close()
			}
		}()
		for err == nil && watch.exists <= base+i {
			if *poll {
				time.Sleep(time.Millisecond)
				err = watch.do("NOOP", nil)
			} else {
				err = watch.next()
			}
		}
		notified = append(notified, time.Since(start))
		if err := cmp.Or(<-sent, err); err != nil {
			return err
		}
	}
	r["accepted_ms"], r["notified_ms"] = percentiles(accepted), percentiles(notified)

	if !*poll {
		fmt.Fprint(watch.nc, "DONE\r\n")
		if err := watch.finish(nil); err != nil {
			return err
		}
	}
	return verify(watch, base, c, r)
}

// percentiles uses the nearest rank.
func percentiles(d []time.Duration) result {
	slices.Sort(d)
	at := func(p int) float64 { return ms(d[(len(d)*p+99)/100-1]) }
	return result{"p50": at(50), "p99": at(99), "max": at(100)}
}

func fill(c *corpus, r result) error {
	watch, err := dialIMAP()
	if err != nil {
		return err
	}
	defer watch.quit()
	have, err := watch.messages()
	if err != nil {
		return err
	}
	r["bytes"], r["already_in_inbox"] = c.size, have
	if have > len(c.msgs) {
		return fmt.Errorf("INBOX already holds %d messages", have)
	} else if have == len(c.msgs) {
		return nil
	}
	f := result{}
	r["fill"] = f
	return load(watch, have, c.msgs[have:], *fillBy, f)
}

// read makes two passes, because servers build indexes and caches on first use.
func read(n int, r result) error {
	c := generate(fillTag, n)
	if err := fill(c, r); err != nil {
		return err
	}
	for _, name := range []string{"first", "repeat"} {
		p := result{}
		r[name] = p
		if err := readPass(c, p); err != nil {
			return err
		}
	}
	return nil
}

func readPass(c *corpus, r result) error {
	n := len(c.msgs)
	runtime.GC()
	start, startCPU := time.Now(), cpu()
	conn, err := dialIMAP()
	if err != nil {
		return err
	}
	defer conn.quit()
	r["login_ms"] = ms(time.Since(start))

	// step times f, which must find want things. After a failure it does nothing.
	step := func(name string, want int, f func() (int, error)) {
		if err != nil {
			return
		}
		start := time.Now()
		switch got, e := f(); {
		case e != nil:
			err = fmt.Errorf("%s: %w", name, e)
		case got != want:
			err = fmt.Errorf("%s: got %d, want %d", name, got, want)
		default:
			r[name+"_ms"] = ms(time.Since(start))
		}
	}
	fetches := func(name string, want int, command, containing string) {
		step(name, want, func() (got int, err error) {
			err = conn.do(command, func() {
				if conn.isFetch() && bytes.Contains(conn.text, []byte(containing)) {
					got++
				}
			})
			return got, err
		})
	}
	search := func(name, key string, has func(int) bool) {
		want := 0
		for i := range n {
			if has(i) {
				want++
			}
		}
		step(name, want, func() (got int, err error) {
			err = conn.do("UID SEARCH "+key, func() {
				if ids, ok := bytes.CutPrefix(conn.text, []byte("* SEARCH")); ok {
					got += len(bytes.Fields(ids))
				}
			})
			return got, err
		})
	}

	step("select", n, func() (int, error) {
		err := conn.do("SELECT INBOX", nil)
		return conn.exists, err
	})
	r["login_select_ms"] = ms(time.Since(start))
	fetches("flags", n, "UID FETCH 1:* (FLAGS)", "FLAGS (")
	fetches("structure", n, "FETCH 1:* (ENVELOPE BODYSTRUCTURE RFC822.SIZE)", "BODYSTRUCTURE (")
	fetches("headers", n, "UID FETCH 1:* (UID RFC822.SIZE FLAGS BODY.PEEK[HEADER.FIELDS (From To Cc Bcc Subject "+
		"Date Message-ID Priority X-Priority References Newsgroups In-Reply-To Content-Type Reply-To)])", "BODY[HEADER")
	a := newAudit(c)
	step("download", 0, func() (int, error) { return 0, conn.download(1, a) })
	search("search_subject", "SUBJECT "+rareSubject, hasRareSubject)
	search("search_body", "BODY "+rareBody, hasRareBody)
	k := min(n, 1000)
	fetches("store", k, fmt.Sprintf(`STORE 1:%d +FLAGS (\Flagged)`, k), `\Flagged`)
	r["client_cpu_ms"] = ms(cpu() - startCPU)
	if err != nil {
		return err
	}
	return cmp.Or(conn.do(fmt.Sprintf(`STORE 1:%d -FLAGS.SILENT (\Flagged)`, k), nil), a.finish(r))
}
