package page

import (
	"io"
	"net/http"
	"time"
)

// stall is how long a logged-in browser may neither send nor take anything.
const stall = time.Minute

// Patient lifts the server's deadlines from a visit by someone who has logged in. It
// may then last for as long as it moves, as an upload, a download or a search must.
func (v *Visit) Patient() {
	control := http.NewResponseController(v.W)
	_ = control.SetWriteDeadline(time.Time{}) // Here and below: a connection that refuses has ended.
	v.W = patientWriter{v.W, control}
	if v.R.Body != http.NoBody {
		v.R.Body = &patientReader{ReadCloser: v.R.Body, control: control}
	}
}

// settle bounds what the server still writes once the handler has returned.
func (v *Visit) settle() {
	if w, ok := v.W.(patientWriter); ok {
		_ = w.control.SetWriteDeadline(time.Now().Add(stall))
	}
}

// patientWriter has a deadline only while it writes: HTTP/2 ends a stream whose
// deadline passes, even if nothing waits.
type patientWriter struct {
	http.ResponseWriter
	control *http.ResponseController
}

func (w patientWriter) bound() (lift func()) {
	_ = w.control.SetWriteDeadline(time.Now().Add(stall))
	return func() { _ = w.control.SetWriteDeadline(time.Time{}) }
}

func (w patientWriter) Write(data []byte) (int, error) {
	defer w.bound()()
	return w.ResponseWriter.Write(data)
}

func (w patientWriter) FlushError() error {
	defer w.bound()()
	return w.control.Flush()
}

// patientReader sets no deadline after the end of the body. The server is by then
// reading on to notice a hang-up, and would take the deadline for one.
type patientReader struct {
	io.ReadCloser
	control *http.ResponseController
	ended   bool
}

func (r *patientReader) Read(buffer []byte) (int, error) {
	if !r.ended {
		_ = r.control.SetReadDeadline(time.Now().Add(stall))
	}
	n, err := r.ReadCloser.Read(buffer)
	r.ended = err != nil
	return n, err
}
