package wire

// Metrics, as a Temporal metrics handler is given them. An exporter may add a suffix such as _total.
const (
	RequestsMetric    = "pollkeeper_requests"
	BreakerOpenMetric = "pollkeeper_breaker_open"
	ShiftsMetric      = "pollkeeper_shifts_running"
	OutcomesMetric    = "pollkeeper_outcomes"
	DeliveredMetric   = "pollkeeper_events_delivered"
	DeliveryLagMetric = "pollkeeper_delivery_lag"
)
