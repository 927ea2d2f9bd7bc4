package discover

import (
	"net/http"
	"net/http/httptest"
	"reflect"
	"strconv"
	"testing"
)

func serve(record Record, method string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	Handler(record).ServeHTTP(w, httptest.NewRequest(method, Path, nil))
	return w
}

func TestHandler(t *testing.T) {
	get := serve(sample, http.MethodGet)
	if get.Code != http.StatusOK || get.Header().Get("Content-Type") != "application/json" ||
		get.Header().Get("Content-Length") != strconv.Itoa(get.Body.Len()) {
		t.Errorf("GET: %d %v", get.Code, get.Header())
	}
	if head := serve(sample, http.MethodHead); head.Code != http.StatusOK || head.Body.Len() != 0 || !reflect.DeepEqual(head.Header(), get.Header()) {
		t.Errorf("HEAD: %d %v %q", head.Code, head.Header(), head.Body)
	}
	if post := serve(sample, http.MethodPost); post.Code != http.StatusMethodNotAllowed || post.Header().Get("Allow") != "GET, HEAD" {
		t.Errorf("POST: %d %v", post.Code, post.Header())
	}
	if unfit := serve(Record{Domain: sample.Domain, Key: sample.Key}, http.MethodGet); unfit.Code != http.StatusInternalServerError {
		t.Errorf("a record without endpoints: %d %q", unfit.Code, unfit.Body)
	}
}
