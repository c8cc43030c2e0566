# The benchmark's 20 rules. peer.py, polars.cjs and floor.ts state the same ones, under the same ids.
dataset: orders
rules:
  - { rule_id: id_filled, check_type: is_not_null, column_name: order_id }
  - { rule_id: customer_filled, check_type: is_not_null, column_name: customer_id }
  - { rule_id: email_filled, check_type: is_not_null, column_name: email }
  - { rule_id: status_filled, check_type: is_not_null, column_name: status }
  - { rule_id: date_filled, check_type: is_not_null, column_name: order_date }
  - { rule_id: paid_has_amount, check_type: is_not_null, column_name: amount, filter_condition: status = 'PAID' }
  - {
      rule_id: email_form,
      check_type: matches_regex,
      column_name: email,
      check_against_value: '^[\w.+-]+@[\w.-]+\.[a-z]{2,}$',
    }
  - { rule_id: zip_form, check_type: matches_regex, column_name: zip, check_against_value: '^\d{5}$' }
  - { rule_id: sku_form, check_type: matches_regex, column_name: sku, check_against_value: '^SKU-\d{6}$' }
  - {
      rule_id: status_known,
      check_type: value_in_list,
      column_name: status,
      check_against_value: [NEW, PAID, SHIPPED, RETURNED],
    }
  - {
      rule_id: country_known,
      check_type: value_in_list,
      column_name: country,
      check_against_value: [DE, FR, GB, IN, US, BR, JP, ES],
    }
  - { rule_id: country_length, check_type: length_equal, column_name: country, check_against_value: 2 }
  - { rule_id: quantity_range, check_type: value_in_range, column_name: quantity, check_against_value: [1, 100] }
  - { rule_id: discount_range, check_type: value_in_range, column_name: discount, check_against_value: [0, 0.5] }
  - {
      rule_id: date_range,
      check_type: value_in_range,
      column_name: order_date,
      check_against_value: [2026-01-01, 2026-12-31],
    }
  - { rule_id: amount_positive, check_type: is_greater_than, column_name: amount, check_against_value: 0 }
  - { rule_id: amount_modest, check_type: is_less_than, column_name: amount, check_against_value: 10000 }
  - { rule_id: id_unique, check_type: is_unique, column_name: order_id }
  - { rule_id: pair_unique, check_type: duplicates, column_name: "customer_id, created_at" }
  - { rule_id: discount_below_amount, check_type: custom_sql, check_against_value: discount <= amount }
