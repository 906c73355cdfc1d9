"""What users do to a terrain. Each operator and each verb of the API calls one function here."""
