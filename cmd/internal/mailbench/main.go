//go:build unix

// Mailbench measures any mail server through plain SMTP and IMAP and prints
// one JSON object. It exits 1 if the server refused, lost or changed mail.
//
//	mailbench [flags] deliver   N messages over C connections, until IMAP shows them
//	mailbench [flags] latency   one message at a time, until IDLE announces it
//	mailbench [flags] fill      top INBOX up to N messages
//	mailbench [flags] read      fill, then time what a mail client does
//
// Use a throwaway account. fill and read need an INBOX that is empty or was
// filled by them with the same -seed, -from and -rcpt.
package main

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math"
	"net"
	"os"
	"syscall"
	"time"
)

var (
	smtpAddr = flag.String("smtp", "", "SMTP `host:port`")
	imapAddr = flag.String("imap", "", "IMAP `host:port`")
	user     = flag.String("user", "", "login name")
	pass     = flag.String("pass", "", "password")
	rcpt     = flag.String("rcpt", "", "recipient address that delivers to the user's INBOX")
	from     = flag.String("from", "sender@sender.example", "sender address")
	useAuth  = flag.Bool("auth", false, "log in to SMTP with AUTH PLAIN")
	useTLS   = flag.Bool("tls", false, "implicit TLS on both ports")
	caFile   = flag.String("ca", "", "with -tls: trust the certificates in this PEM `file`")
	insecure = flag.Bool("insecure", false, "with -tls: skip verification (loopback addresses only)")
	count    = flag.Int("n", 0, "messages (default: deliver 3000, latency 100, fill and read 20000)")
	conns    = flag.Int("c", 16, "sending connections")
	seed     = flag.Uint64("seed", 1, "seed for message contents")
	fillBy   = flag.String("fill", "smtp", "fill and read: smtp or append")
	poll     = flag.Bool("poll", false, "latency: send NOOP every millisecond instead of using IDLE")
	timeout  = flag.Duration("timeout", 10*time.Minute, "limit for the whole run")

	deadline time.Time
)

// result is the JSON object printed; workloads add to it as they go.
type result map[string]any

var workloads = map[string]struct {
	run func(n int, r result) error
	n   int
}{
	"deliver": {deliver, 3000},
	"latency": {latency, 100},
	"fill":    {func(n int, r result) error { return fill(generate(fillTag, n), r) }, 20000},
	"read":    {read, 20000},
}

func main() {
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: mailbench [flags] deliver|latency|fill|read [flags]")
		flag.PrintDefaults()
	}
	flag.Parse()
	name := flag.Arg(0)
	w, known := workloads[name]
	if known {
		_ = flag.CommandLine.Parse(flag.Args()[1:]) // It exits on an error.
	}
	if !known || flag.NArg() > 0 || *imapAddr == "" || *user == "" || *rcpt == "" ||
		*count < 0 || *conns < 1 || (*fillBy != "smtp" && *fillBy != "append") {
		flag.Usage()
		os.Exit(2)
	}
	deadline = time.Now().Add(*timeout)
	n := cmp.Or(*count, w.n)
	r := result{"workload": name, "n": n, "seed": *seed, "tls": *useTLS}
	err := w.run(n, r)
	if r["ok"] = err == nil; err != nil {
		r["error"] = err.Error()
	}
	if errors.Join(err, json.NewEncoder(os.Stdout).Encode(r)) != nil {
		os.Exit(1)
	}
}

func dial(addr string) (net.Conn, error) {
	host, _, err := net.SplitHostPort(addr)
	if err != nil {
		return nil, fmt.Errorf("server address %q: %w", addr, err)
	}
	if *insecure && !net.ParseIP(host).IsLoopback() {
		return nil, errors.New("-insecure needs a loopback IP address")
	}
	cfg := &tls.Config{ServerName: host, InsecureSkipVerify: *insecure}
	if *caFile != "" {
		pem, err := os.ReadFile(*caFile)
		if err != nil {
			return nil, err
		}
		if cfg.RootCAs = x509.NewCertPool(); !cfg.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("no certificate in %s", *caFile)
		}
	}
	c, err := (&net.Dialer{Deadline: deadline}).Dial("tcp", addr)
	if err != nil {
		return nil, err
	}
	if err := c.SetDeadline(deadline); err != nil {
		return nil, err
	}
	if *useTLS {
		return tls.Client(c, cfg), nil
	}
	return c, nil
}

// cpu is this process's processor time so far. Workloads report it so that a
// reader can tell when the client, not the server, set the pace.
func cpu() time.Duration {
	var u syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &u) // It cannot fail for this process.
	return time.Duration(u.Utime.Nano() + u.Stime.Nano())
}

func ms(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

func perSecond(n int, d time.Duration) float64 {
	return math.Round(10*float64(n)/d.Seconds()) / 10
}
