package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"allot/internal/desk"
	"allot/internal/store"
)

const (
	maxReplyBytes = 16 << 10
	maxRetryAfter = time.Hour
)

// isOutage is true of a status that says nothing about the event: the receiver is down, busy or not set up yet.
func isOutage(status int) bool {
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusRequestTimeout,
		http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	// A proxy such as Cloudflare answers these when it can't reach the receiver.
	return status >= 520 && status <= 530
}

// failure is an attempt that didn't deliver. Its reason is stored and logged, so
// it holds neither the URL, which may carry a token, nor anything that the receiver wrote.
type failure struct {
	reason string
	outage bool
	// gone means that the receiver wants no more events.
	gone       bool
	retryAfter time.Duration
}

func (f *failure) Error() string { return f.reason }

// post makes one attempt, and returns nil if it delivered.
func (s *Service) post(ctx context.Context, sub store.Subscription, records ...*desk.Record) *failure {
	timeout := time.Duration(sub.TimeoutSeconds) * time.Second
	attempt, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	response, err := s.send(attempt, sub, messageOf(sub, records))
	if err != nil {
		if wrapped, ok := errors.AsType[*url.Error](err); ok {
			err = wrapped.Err
		}
		if errors.Is(err, context.DeadlineExceeded) {
			err = fmt.Errorf("no answer within %v", timeout)
		} else if strings.Contains(err.Error(), "malformed") {
			// net/http quotes such a reply, which may repeat the request's Authorization header.
			err = errors.New("the receiver's answer is not valid HTTP")
		}
		if ctx.Err() == nil {
			s.metrics.Deliveries.WithLabelValues("outage").Inc()
		}
		return &failure{reason: fmt.Sprintf("%.300s", err), outage: true}
	}
	// Reading a short reply to its end keeps the connection. The status is the whole answer.
	_, _ = io.CopyN(io.Discard, response.Body, maxReplyBytes)
	_ = response.Body.Close()
	if response.StatusCode/100 == 2 {
		s.metrics.Deliveries.WithLabelValues("delivered").Inc()
		return nil
	}
	f := &failure{
		reason:     strings.TrimSpace(fmt.Sprintf("the receiver answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))),
		outage:     isOutage(response.StatusCode),
		gone:       response.StatusCode == http.StatusGone,
		retryAfter: retryAfter(response.Header.Get("Retry-After"), time.Now()),
	}
	if response.StatusCode/100 == 3 {
		f.reason += ", and redirects are not followed"
	}
	if f.gone {
		f.reason += ", which pauses the subscription; set paused to false to go on"
	}
	result := "rejected"
	if f.outage {
		result = "outage"
	}
	s.metrics.Deliveries.WithLabelValues(result).Inc()
	return f
}

func (s *Service) send(ctx context.Context, sub store.Subscription, m message) (*http.Response, error) {
	now := time.Now()
	signature, err := m.signatures(sub, now)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, sub.URL, bytes.NewReader(m.body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Allot")
	request.Header.Set(standardwebhooks.HeaderWebhookID, m.id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	// With this key net/http sends again on a kept connection that the receiver had just closed. Nil keeps it off the wire.
	request.Header["Idempotency-Key"] = nil
	return s.clients.of(sub.Trusted).Do(request)
}

// retryAfter reads seconds or a date. Anything else asks for no wait.
func retryAfter(header string, now time.Time) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 31); err == nil || errors.Is(err, strconv.ErrRange) {
		return min(time.Duration(seconds)*time.Second, maxRetryAfter) //nolint:gosec // It has 31 bits.
	}
	if date, err := http.ParseTime(header); err == nil {
		return min(max(0, date.Sub(now)), maxRetryAfter)
	}
	return 0
}
